#include "count/caller_counter.h"

#include <algorithm>

#include "common/text.h"
#include "decode/scrubber.h"

namespace throttlewatch {
namespace {

constexpr size_t kMaxIdBytes = 128;
constexpr size_t kMaxDimensionBytes = 64;

// A response may give any of a quota's limit, remaining and reset. What it leaves out is kept from
// earlier responses, unless that has gone stale.
void ReadQuota(Quota& quota, const QuotaReading& reading, Time now) {
  if (Known(reading.limit)) {
    quota.history.Read(quota.limit, reading.limit, now);
    quota.limit = reading.limit;
  }
  const bool has_reset = Known(reading.reset_after) || Known(reading.reset_at);
  if (!Known(reading.remaining) && !has_reset) return;
  if (Known(reading.remaining) || !quota.IsFresh(now)) quota.remaining = reading.remaining;
  quota.read_at = now;
  if (has_reset) {
    quota.reset_at = Known(reading.reset_after) ? now + FromSeconds(reading.reset_after)
                                                : Time(FromSeconds(reading.reset_at));
  } else if (quota.reset_at < now) {
    quota.reset_at = kNoTime;
  }
}

}  // namespace

void CallerCounter::SetUp(Caller& caller, Time at) {
  caller.alerting = Window(options_.alert_window);
  CodeFor(caller, kTooManyRequests, 0, at);
}

[[gnu::noinline]] MovedCounts CallerCounter::TakeBack(Caller& caller, const Note& first,
                                                      Verdict& verdict, EventTime when) {
  const auto take = [&first](uint64_t& counter, bool was_counted = true) {
    const uint64_t taken = was_counted ? std::min(counter, first.count) : 0;
    counter -= taken;
    return taken;
  };
  const MovedCounts moved = {take(caller.requests), take(caller.rate_limited, first.Has(kRefused)),
                             take(caller.retries, first.Has(kCountedRetry)), first.row};
  take(CodeFor(caller, first.status, 0, first.arrived).count);
  // The note does not say which quota its refusal was counted for. The best guess is the one that
  // was read last, or if the line gave no quota, the default one.
  const auto blamed = std::ranges::max_element(caller.quotas, {}, [&first](const Quota& quota) {
    const bool is_unnamed = quota.dimension == kDefaultLabel;
    return std::pair(quota.hits > 0 && (first.Has(kHadQuota) || is_unnamed), quota.read_at);
  });
  if (blamed != caller.quotas.end()) take(blamed->hits, first.Has(kRefused));

  verdict.retries += moved.retries;
  verdict.out_of_credit =
      std::max(verdict.out_of_credit, take(caller.out_of_credit, first.Has(kOutOfCredit)));
  verdict.given_up = std::max(verdict.given_up, take(caller.retries_exhausted, first.Has(kGaveUp)));

  FlushToWindows(caller);
  const Time counted_at = when.happened == when.arrived ? first.arrived : when.happened;
  AddToPastWindows(caller, {-Real(moved.requests), -Real(moved.rate_limited)}, counted_at,
                   first.arrived);
  return moved;
}

void CallerCounter::AddAttempt(Caller& caller, const Event& event, const Verdict& verdict,
                               EventTime when) {
  caller.requests += verdict.requests;
  AddToWindows(caller, {.all = static_cast<double>(verdict.requests)}, when);
  if (verdict.requests > 0) {
    CodeFor(caller, event.status, verdict.requests, when.happened).count += verdict.requests;
  }
  if (event.kind == Kind::kRequest && event.status != 0 && event.status < kFirstErrorStatus) {
    caller.ratio_known = true;
    caller.last_success_at = when.arrived;
  } else if (event.logs_every_attempt) {
    caller.ratio_known = true;
  }
  if (verdict.retries > 0) caller.retries += verdict.retries;
  if (verdict.early_retries > 0) {
    caller.early_retries += verdict.early_retries;
    caller.last_early_retry_at = when.happened;
  }
  Observe(caller.duration, kDurationBounds, event.duration_seconds, verdict.durations,
          when.happened);
  if (Known(event.batch_size) && verdict.batches > 0) {
    if (caller.batches == 0) caller.batches_born = NoteNewSeries(when.happened);
    caller.batches += verdict.batches;
    caller.batch_items += event.batch_size * static_cast<double>(verdict.batches);
  }
  for (const QuotaReading& reading : event.quotas) {
    ReadQuota(QuotaFor(caller, reading.dimension), reading, when.happened);
  }
  if (verdict.is_of_refusal) AddRefusal(caller, event, verdict, when);
  if (Known(event.tokens.all) || verdict.given_up > 0 || verdict.out_of_credit > 0) {
    AddRareCounts(caller, event, verdict, when.happened);
  }
}

[[gnu::noinline]] void CallerCounter::AddRareCounts(Caller& caller, const Event& event,
                                                    const Verdict& verdict, Time at) {
  caller.retries_exhausted += verdict.given_up;
  if (verdict.out_of_credit > 0) {
    if (caller.out_of_credit_born.at == kNoTime) caller.out_of_credit_born = NoteNewSeries(at);
    caller.out_of_credit += verdict.out_of_credit;
    caller.last_out_of_credit_at = at;
  }
  if (event.tokens.all > 0 && verdict.token_counts > 0) {
    if (caller.tokens_born.at == kNoTime) caller.tokens_born = NoteNewSeries(at);
    caller.tokens += event.tokens.all * static_cast<double>(verdict.token_counts);
  }
}

[[gnu::noinline]] void CallerCounter::AddRefusal(Caller& caller, const Event& event,
                                                 const Verdict& verdict, EventTime when) {
  caller.rate_limited += verdict.rate_limited;
  AddToWindows(caller, {.some = static_cast<double>(verdict.rate_limited)}, when);
  if (when.happened - caller.last_refusal_at > options_.alert_window) {
    caller.refusals_began_at = when.happened;
  }
  caller.last_refusal_at = when.happened;
  Observe(caller.retry_after, kRetryAfterBounds, event.retry_after_seconds, verdict.retry_afters,
          when.happened);
  if (Known(event.retry_after_seconds) || verdict.requests > 0) {
    caller.last_retry_after = event.retry_after_seconds;
  }
  if (!event.request_id.empty()) {
    caller.last_refused_id = CutUtf8(ShownId(event.request_id), kMaxIdBytes);
  }

  // The refusal is also counted for the quota that ran out. If an earlier line about it named no
  // quota and this one does, it moves from the default quota to that one.
  uint64_t hits = verdict.rate_limited;
  const std::string_view dimension = RefusingDimension(event.quotas);
  if (verdict.in_default_dimension > 0 && dimension != kDefaultLabel) {
    Quota& unnamed = QuotaFor(caller, kDefaultLabel);
    const uint64_t moved = std::min(unnamed.hits, verdict.in_default_dimension);
    unnamed.hits -= moved;
    hits += moved;
  }
  if (hits == 0) return;
  Quota& quota = QuotaFor(caller, dimension);
  if (quota.hits == 0) quota.hits_born = NoteNewSeries(when.happened);
  quota.hits += hits;
}

// Past the limit on a caller's status codes, `count` attempts overflow into the code "other".
inline CodeCount& CallerCounter::CodeFor(Caller& caller, int code, uint64_t count, Time at) {
  for (CodeCount& known : caller.codes) {
    if (known.code == code) return known;
  }
  if (caller.codes.size() >= options_.max_codes) {
    totals_.overflow[static_cast<size_t>(Overflow::kCode)] += count;
    code = CodeCount::kOtherCodes;
    for (CodeCount& known : caller.codes) {
      if (known.code == code) return known;
    }
  }
  return caller.codes.emplace_back(CodeCount{code, 0, NoteNewSeries(at)});
}

inline Quota& CallerCounter::QuotaFor(Caller& caller, std::string_view dimension) {
  dimension = CutUtf8(dimension, kMaxDimensionBytes);
  for (Quota& known : caller.quotas) {
    if (known.dimension == dimension) return known;
  }
  if (caller.quotas.size() >= options_.max_dimensions) {
    ++totals_.overflow[static_cast<size_t>(Overflow::kDimension)];
    dimension = kOverflowLabel;
    for (Quota& known : caller.quotas) {
      if (known.dimension == dimension) return known;
    }
  }
  return caller.quotas.emplace_back(Quota{.dimension = std::string(dimension)});
}

template <size_t kBounds>
void CallerCounter::Observe(Histogram<kBounds>& histogram,
                            const std::array<double, kBounds>& bounds, double value, uint64_t count,
                            Time at) {
  if (!Known(value) || count == 0) return;
  if (histogram.born.at == kNoTime) histogram.born = NoteNewSeries(at);
  size_t bucket = 0;
  for (const double bound : bounds) bucket += value > bound ? 1 : 0;
  histogram.buckets[bucket] += count;
  histogram.sum += value * static_cast<double>(count);
}

Birth CallerCounter::NoteNewSeries(Time at) {
  totals_.has_new_series = true;
  return {at, totals_.scrapes};
}

}  // namespace throttlewatch
