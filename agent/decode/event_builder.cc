#include "decode/event_builder.h"

#include <algorithm>

#include "common/text.h"
#include "common/time.h"
#include "decode/sentences.h"
#include "decode/values.h"

namespace throttlewatch {
namespace {

constexpr double kMaxEventCount = 1e12;
constexpr double kMaxAttempt = 1e6;
// 12 seconds is 12, 12000 or 12000000000, depending on the logger.
constexpr double kAmbiguousRetryAfter = 1000;

bool IsInbound(const Fields& fields) {
  if (fields.Has(Field::kCategory)) {
    for (const std::string_view start : InboundCategories()) {
      if (fields[Field::kCategory].text.starts_with(start)) return true;
    }
  }
  // A request's child logger repeats `req` on the lines about that request's outbound calls.
  return fields.Has(Field::kInboundPeer) &&
         (fields.HasTrait(Field::kStatus, kServerSide) || !fields.HasAny(Field::kApi, Field::kUrl));
}

// With nothing that was called, `"status":"OK"` is a health check's or a job's.
bool IsStateOfSomethingElse(const Fields& fields) {
  if (fields.HasAny(Field::kApi, Field::kUrl, Field::kPath)) return false;
  const Value& status = fields[Field::kStatus];
  return IsLetter(status.text.front()) && status.key->name == "status" &&
         ParseStatus(status.text) != kTooManyRequests;
}

}  // namespace

[[gnu::flatten]] Cause EventBuilder::Build(const Fields& fields, std::string_view message,
                                           const Envelope& envelope, DecodeListener& listener) {
  values_.Start(fields);
  event_ = blank_event_;
  if (const Cause cause = Classify(message); cause != Cause::kCounted) return cause;
  identity_.Read(envelope, url_);
  if (!options_.ignore.empty() && identity_.IsIgnored()) return Cause::kIgnoreRule;

  event_.time = fields.Has(Field::kTime) ? fields[Field::kTime].text : envelope.time;
  if (const double count = values_.Amount(Field::kEventCount); Known(count)) {
    event_.count = static_cast<uint64_t>(std::llround(std::min(count, kMaxEventCount)));
  }
  if (event_.kind == Kind::kQueueBacklog) {
    event_.depth = values_.Amount(Field::kDepth);
    if (!fields.Has(Field::kDepth)) values_.Remark(Cause::kBadField, Field::kDepth);
  }
  if (event_.IsAttempt()) {
    ReadAttempt();
    ReadLimits();
    if (!earlier_statuses_.empty()) EmitAttempts(listener);
  }
  listener.OnEvent(event_, fields);
  for (const auto& [cause, key] : values_.remarks()) listener.OnCause(cause, key);
  return Cause::kCounted;
}

// Decides the event's kind and status.
Cause EventBuilder::Classify(std::string_view message) {
  const Fields& fields = values_.fields();
  url_ = {};
  earlier_statuses_ = {};
  if (fields.Has(Field::kEvent)) event_.kind = ParseKind(fields[Field::kEvent].text);
  if (event_.kind == Kind::kNone && !message.empty()) event_.kind = ParseKind(message);
  const bool named = event_.kind != Kind::kNone;
  if (named && !event_.IsAttempt()) return Cause::kCounted;

  const bool proxied = (fields.traits & kProxyVerdict) != 0;
  if (proxied) {
    // nginx separates the tries with ", ", and with " : " across an internal redirect.
    const std::string_view tries = fields.Text(Field::kUpstreamStatus);
    const size_t last = tries.find_last_of(",:") + 1;
    earlier_statuses_ = tries.substr(0, last);
    event_.status = ParseStatus(tries.substr(last));
    if (event_.status == 0 && last == 0 && !named) return Cause::kNoUpstream;
  }
  if (event_.status == 0 && fields.Has(Field::kStatus)) {
    event_.status = ParseStatus(fields[Field::kStatus].text);
    if (event_.status == 0) values_.Remark(Cause::kBadField, Field::kStatus);
  }
  event_.logs_every_attempt = event_.kind == Kind::kRequest || (fields.traits & kEveryAttempt) != 0;
  if (named) {
    if (event_.kind == Kind::kRateLimitHit && event_.status == 0) event_.status = kTooManyRequests;
    return Cause::kCounted;
  }

  event_.kind = Kind::kRequest;
  if (event_.status != 0 && (proxied || !IsStateOfSomethingElse(fields))) {
    return !options_.inbound && IsInbound(fields) ? Cause::kInbound : Cause::kCounted;
  }
  // structlog keeps its message in `event`.
  const auto sentence = ParseSentence(message.empty() ? fields.Text(Field::kEvent) : message);
  if (!sentence) return Cause::kNoEvent;
  values_.Start(fields);  // a `status` that was no HTTP status is no longer worth a remark
  url_ = sentence->url;
  event_.status = sentence->status;
  event_.attempt = sentence->attempt;
  event_.duration_seconds = sentence->duration_seconds;
  event_.request_id = sentence->provider_request_id;
  event_.id_owner = IdOwner::kProvider;
  event_.logs_every_attempt = true;
  return Cause::kCounted;
}

void EventBuilder::ReadAttempt() {
  double attempt = values_.Amount(Field::kAttempt);
  if (attempt == 0) {
    values_.Remark(Cause::kAttemptZero, Field::kAttempt);
    attempt = 1;
  }
  if (const double retries = values_.Amount(Field::kRetryCount);
      Known(retries) && !(attempt > retries)) {
    attempt = retries + 1;
  }
  if (Known(attempt)) event_.attempt = static_cast<int>(std::min(attempt, kMaxAttempt));
  if (values_.fields().Has(Field::kDuration)) {
    event_.duration_seconds = values_.Span(Field::kDuration, false, Cause::kDurationUnit);
  }
  event_.batch_size = values_.Amount(Field::kBatchSize);
}

void EventBuilder::ReadLimits() {
  const Fields& fields = values_.fields();
  const bool failed = event_.status >= 400 || event_.kind == Kind::kRateLimitHit;
  if (!failed && fields.headers.empty() &&
      !fields.HasAny(Field::kRemaining, Field::kReset, Field::kDimension)) {
    return;
  }
  limits_.Clear();
  for (const Value& header : fields.headers) limits_.Add(*header.key->header, header.text);
  // Alone on a line that is not a refusal, a `limit` is a page size.
  if (fields.HasAny(Field::kRemaining, Field::kReset) ||
      (fields.Has(Field::kLimit) && event_.IsRefusal())) {
    ReadPlainQuota();
  }
  if (fields.Has(Field::kDimension)) limits_.NameUnnamed(fields[Field::kDimension].text);
  event_.quotas = limits_.Finish();
  if (failed) ReadRetryAfter();
}

void EventBuilder::ReadPlainQuota() {
  QuotaReading& quota = limits_.Unnamed();
  if (const double limit = values_.Amount(Field::kLimit); Known(limit) && !Known(quota.limit)) {
    quota.limit = limit;
  }
  if (const double left = values_.Amount(Field::kRemaining); Known(left)) quota.remaining = left;
  const std::string_view reset = values_.fields().Text(Field::kReset);
  if (reset.empty() || reset.starts_with('-')) return;
  // slog's 12 seconds, 12000000000, would pass for an epoch, and keep `remaining` fresh for ages.
  QuotaReading read = quota;
  if (ReadReset(reset, read) && !(read.reset_after > kMaxSpanSeconds) &&
      !(read.reset_at > EpochSeconds(now_) + kMaxSpanSeconds)) {
    quota = read;
  } else {
    values_.Remark(Cause::kBadField, Field::kReset);
  }
}

void EventBuilder::ReadRetryAfter() {
  double seconds = kUnknown;
  if (values_.fields().Has(Field::kRetryAfter)) {
    const std::string_view text = values_.fields()[Field::kRetryAfter].text;
    if (!ParseNumber(text) && ParseStamp(text)) {
      limits_.Add({HeaderRole::kRetryAfter, {}}, text);
    } else {
      const bool is_seconds = values_.fields().HasTrait(Field::kEvent, kNative) ||
                              ParseAmount(text) < kAmbiguousRetryAfter;
      seconds = values_.Span(Field::kRetryAfter, is_seconds, Cause::kRetryAfterUnit);
    }
  }
  if (!Known(seconds)) {
    const auto stamp = limits_.RetryAfterIsDate() ? ParseStamp(event_.time) : std::nullopt;
    seconds = limits_.RetryAfter(EpochSeconds(stamp ? stamp->at : now_));
  }
  if (seconds <= kMaxSpanSeconds) event_.retry_after_seconds = seconds;
}

// A proxy's line holds each try's status, but headers only for the last and one total time.
void EventBuilder::EmitAttempts(DecodeListener& listener) {
  event_.duration_seconds = kUnknown;
  Event earlier = event_;
  earlier.kind = Kind::kRequest;
  earlier.attempt = std::max(event_.attempt, 1);
  earlier.quotas = {};
  earlier.retry_after_seconds = earlier.batch_size = kUnknown;
  for (std::string_view rest = earlier_statuses_; !rest.empty();) {
    const size_t end = rest.find_first_of(",:");
    earlier.status = ParseStatus(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    if (earlier.status == 0) continue;
    listener.OnEvent(earlier, values_.fields());
    ++earlier.attempt;
  }
  event_.attempt = earlier.attempt;
}

}  // namespace throttlewatch
