#include "count/tally.h"

#include <algorithm>

#include "common/text.h"
#include "decode/scrubber.h"

namespace throttlewatch {
namespace {

constexpr size_t kMaxIdBytes = 128;
constexpr size_t kMaxDimensionBytes = 64;

// Lines add to `unfolded`, which is moved to the windows about once a second.
[[gnu::noinline]] void FoldWindows(Caller& caller) {
  if (caller.unfolded.all == 0 && caller.unfolded.some == 0) return;
  for (Window* window : {&caller.recent, &caller.alerting, &caller.history}) {
    window->Add(caller.last_seen, caller.unfolded);
  }
  caller.unfolded = {};
}

[[gnu::noinline]] void FoldWindows(Cache& cache) {
  if (cache.unfolded.all > 0) cache.recent.Add(cache.last_seen, cache.unfolded);
  cache.unfolded = {};
}

[[gnu::cold, gnu::noinline]] void AddToPastWindows(Caller& caller, Share share, Time happened,
                                                   Time now) {
  for (Window* window : {&caller.recent, &caller.alerting, &caller.history}) {
    window->AddPast(happened, now, share);
  }
}

template <typename T>
void Touch(T& row, Time now) {
  if (std::chrono::abs(now - row.folded_at) >= std::chrono::seconds(1)) {
    FoldWindows(row);
    row.folded_at = now;
  }
  row.last_seen = now;
}

void ReadQuota(Quota& quota, const QuotaReading& reading, Time now) {
  if (Known(reading.limit)) quota.limit = reading.limit;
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

// The quota that refused a request: the one that has run out, or else the only one named.
std::string_view RefusingDimension(std::span<const QuotaReading> quotas) {
  for (const QuotaReading& quota : quotas) {
    if (quota.remaining == 0) return quota.dimension;
  }
  return quotas.size() == 1 ? quotas.front().dimension : kDefaultLabel;
}

// `key` is that of the event's own labels, and `caller` the row that it is counted in.
CallerKeys KeysOf(const Caller& caller, uint64_t key, const Event& event) {
  const bool is_own_row = caller.name == event.name && caller.service == event.service;
  return {key, is_own_row ? key : RowKey(caller.service, caller.name, caller.labels)};
}

}  // namespace

Tally::Tally(const TallyOptions& options, Time now)
    : options_(options), matcher_(options.max_remembered_refusals) {
  totals_.born = Born(now);
}

void Tally::SetOptions(const TallyOptions& options) {
  options_ = options;
  const Window fresh(options.alert_window);
  callers_.ForEach([&](Caller& caller) {
    FoldWindows(caller);
    if (caller.alerting.step != fresh.step) caller.alerting = fresh;
  });
  callers_.ExpectOtherLabels();
}

const Tally::Counted& Tally::AddLate(const Event& event, Time now, Time written) {
  late_written_ = written;
  const Counted& counted = Add(event, now);
  late_written_ = kNoTime;
  return counted;
}

[[gnu::flatten]] const Tally::Counted& Tally::Add(const Event& event, Time now) {
  if (event.kind == Kind::kCacheHit || event.kind == Kind::kCacheMiss) {
    AddLookUp(event, now);
    return nothing_;
  }
  if (event.kind == Kind::kQueueBacklog) {
    if (!Known(event.depth)) return nothing_;
    Queue& queue = RowFor(queues_, event, Overflow::kQueue, now);
    queue.depth = event.depth;
    queue.last_seen = Happened(now);
    return nothing_;
  }

  // Lines are matched by their own labels, so that totals stay exact in an overflow row.
  const uint64_t key = RowKey(event.service, event.name, event.labels);
  counted_ = nothing_;
  if (event.witness == Witness::kMention) {
    AddMention(key, event, now);
  } else if (event.IsAttempt()) {
    Caller& caller = StartCounting(callers_.Find(key), event, now);
    if (event.witness == Witness::kLibrary) caller.has_library_lines = true;
    if (caller.has_library_lines || !matcher_.AddPlainSuccess(key, event, now, counted_.verdict)) {
      AddRecord(caller, key, event, now);
    }
    AddAttempt(caller, event, counted_.verdict, now);
  } else if (event.kind == Kind::kRetry) {
    AddRetry(key, event, now);
  } else {
    StartCounting(callers_.Find(key), event, now).retries_exhausted += event.count;
  }
  return counted_;
}

// The caller that the event counts for: `known`, or if that is null, one made for the event.
inline Caller& Tally::StartCounting(Caller* known, const Event& event, Time now) {
  Caller& caller = known != nullptr ? *known : CallerFor(event, now);
  Touch(caller, now);
  counted_.caller = &caller;
  return caller;
}

[[gnu::noinline]] void Tally::AddRecord(Caller& caller, uint64_t key, const Event& event,
                                        Time now) {
  const auto records =
      caller.has_library_lines ? Matcher::Records::kSeveralKinds : Matcher::Records::kOneKind;
  const Matcher::Misnamed mention =
      matcher_.AddRecord({KeysOf(caller, key, event), event, now}, records, counted_.verdict);
  if (mention) TakeBack(*mention);
}

// A mention that another line accounts for belongs to that line's caller, and makes none of its
// own.
[[gnu::noinline]] void Tally::AddMention(uint64_t key, const Event& event, Time now) {
  Caller* own = callers_.Find(key);
  const bool logs_successes = own != nullptr && own->ratio_known && own->name != kUnknownLabel;
  const auto reach =
      logs_successes ? Retellings::Reach::kOwnCaller : Retellings::Reach::kWholeService;
  const std::optional<CallerKeys> other =
      matcher_.AccountFor({{key, key}, event, now}, reach, counted_.verdict);
  if (event.only_repeats) {
    counted_.verdict.requests = 0;
    if (!other) return;
  }
  Caller& caller = StartCounting(other ? callers_.Find(other->row) : own, event, now);
  matcher_.AddMention({other.value_or(KeysOf(caller, key, event)), event, now}, counted_.verdict);
  AddAttempt(caller, event, counted_.verdict, now);
}

[[gnu::noinline]] void Tally::AddRetry(uint64_t key, const Event& event, Time now) {
  CallerKeys keys{key, key};
  if (event.witness == Witness::kLibrary) {
    keys = matcher_.RetriedCaller({keys, event, now}).value_or(keys);
  }
  Caller& caller = StartCounting(callers_.Find(keys.row), event, now);
  counted_.verdict.retries = matcher_.Announce({keys, event, now});
  caller.retries += counted_.verdict.retries;
}

// No snapshot has shown the mention, so no counter is seen to fall.
[[gnu::noinline]] void Tally::TakeBack(const SeenAttempt& mention) {
  Caller* caller = callers_.Find(mention.row);
  if (caller == nullptr) return;
  const auto reduce = [&mention](uint64_t& counter) {
    counter -= std::min(counter, mention.count);
  };
  reduce(caller->requests);
  reduce(caller->rate_limited);
  reduce(CodeFor(*caller, mention.status, 0, mention.arrived).count);
  reduce(QuotaFor(*caller, kDefaultLabel).hits);
  FoldWindows(*caller);
  const auto count = static_cast<double>(mention.count);
  for (Window* window : {&caller->recent, &caller->alerting, &caller->history}) {
    window->AddPast(Happened(mention.arrived), mention.arrived, {-count, -count});
  }
  counted_.moved = mention.count;
}

[[gnu::noinline]] Caller& Tally::CallerFor(const Event& event, Time now) {
  Event named = event;
  // A scanner's made-up paths share one row.
  if (event.named_by_url && event.status == 404) {
    named.name = kNotFoundLabel;
    named.labels = {};
  }
  Caller& caller = RowFor(callers_, named, Overflow::kCaller, now);
  if (caller.codes.empty()) {
    caller.alerting = Window(options_.alert_window);
    CodeFor(caller, kTooManyRequests, 0, now);
  }
  return caller;
}

template <typename T>
T& Tally::RowFor(RowTable<T>& table, const Event& event, Overflow kind, Time now) {
  if (T* known = table.Find(RowKey(event.service, event.name, event.labels))) return *known;
  T& row = table.Admit(event.service, event.name, event.labels, now);
  if (row.born.at == kNoTime) row.born = Born(now);
  if (row.name == kOverflowLabel) totals_.overflow[static_cast<size_t>(kind)] += event.count;
  return row;
}

inline void Tally::AddAttempt(Caller& caller, const Event& event, const Verdict& verdict,
                              Time now) {
  caller.requests += verdict.requests;
  if (late_written_ == kNoTime) {
    caller.unfolded.all += static_cast<double>(verdict.requests);
  } else {
    AddToPastWindows(caller, {.all = static_cast<double>(verdict.requests)}, late_written_, now);
  }
  if (verdict.requests > 0) {
    CodeFor(caller, event.status, verdict.requests, now).count += verdict.requests;
  }
  if (event.logs_every_attempt ||
      (event.kind == Kind::kRequest && event.status != 0 && event.status < 400)) {
    caller.ratio_known = true;
  }
  if (verdict.retries > 0) caller.retries += verdict.retries;
  if (verdict.early_retries > 0) {
    caller.early_retries += verdict.early_retries;
    caller.last_early_retry_at = Happened(now);
  }
  Observe(caller.duration, kDurationBounds, event.duration_seconds, verdict.durations, now);
  if (Known(event.batch_size) && verdict.batches > 0) {
    if (caller.batches == 0) caller.batches_born = Born(now);
    caller.batches += verdict.batches;
    caller.batch_items += event.batch_size * static_cast<double>(verdict.batches);
  }
  for (const QuotaReading& reading : event.quotas) {
    ReadQuota(QuotaFor(caller, reading.dimension), reading, Happened(now));
  }
  if (verdict.is_of_refusal) AddRefusal(caller, event, verdict, now);
}

[[gnu::noinline]] void Tally::AddRefusal(Caller& caller, const Event& event, const Verdict& verdict,
                                         Time now) {
  caller.rate_limited += verdict.rate_limited;
  if (late_written_ == kNoTime) {
    caller.unfolded.some += static_cast<double>(verdict.rate_limited);
  } else {
    AddToPastWindows(caller, {.some = static_cast<double>(verdict.rate_limited)}, late_written_,
                     now);
  }
  caller.last_refusal_at = Happened(now);
  Observe(caller.retry_after, kRetryAfterBounds, event.retry_after_seconds, verdict.retry_afters,
          now);
  if (Known(event.retry_after_seconds) || verdict.requests > 0) {
    caller.last_retry_after = event.retry_after_seconds;
  }
  if (!event.request_id.empty()) {
    caller.last_refused_id = CutUtf8(ShownId(event.request_id), kMaxIdBytes);
  }

  uint64_t hits = verdict.rate_limited;
  const std::string_view dimension = RefusingDimension(event.quotas);
  if (verdict.misfiled > 0 && dimension != kDefaultLabel) {
    Quota& unnamed = QuotaFor(caller, kDefaultLabel);
    const uint64_t moved = std::min(unnamed.hits, verdict.misfiled);
    unnamed.hits -= moved;
    hits += moved;
  }
  if (hits == 0) return;
  Quota& quota = QuotaFor(caller, dimension);
  if (quota.hits == 0) quota.hits_born = Born(now);
  quota.hits += hits;
}

void Tally::AddLookUp(const Event& event, Time now) {
  Cache& cache = RowFor(caches_, event, Overflow::kCache, now);
  Touch(cache, now);
  const uint64_t hits = event.kind == Kind::kCacheHit ? event.count : 0;
  cache.hits += hits;
  cache.misses += event.count - hits;
  const Share share{static_cast<double>(event.count), static_cast<double>(hits)};
  if (late_written_ != kNoTime) return cache.recent.AddPast(late_written_, now, share);
  cache.unfolded.all += share.all;
  cache.unfolded.some += share.some;
}

inline CodeCount& Tally::CodeFor(Caller& caller, int code, uint64_t count, Time now) {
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
  return caller.codes.emplace_back(CodeCount{code, 0, Born(now)});
}

inline Quota& Tally::QuotaFor(Caller& caller, std::string_view dimension) {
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
void Tally::Observe(Histogram<kBounds>& histogram, const std::array<double, kBounds>& bounds,
                    double value, uint64_t count, Time now) {
  if (!Known(value) || count == 0) return;
  if (histogram.born.at == kNoTime) histogram.born = Born(now);
  size_t bucket = 0;
#pragma GCC unroll 8
  for (const double bound : bounds) bucket += value > bound ? 1 : 0;
  histogram.buckets[bucket] += count;
  histogram.sum += value * static_cast<double>(count);
}

Birth Tally::Born(Time now) {
  totals_.has_new_series = true;
  return {Happened(now), totals_.scrapes};
}

void Tally::Expire(Time now) {
  const Time since = now - options_.forget_after;
  if (callers_.ForgetUnseenSince(since)) ++revision_;
  if (queues_.ForgetUnseenSince(since)) ++revision_;
  if (caches_.ForgetUnseenSince(since)) ++revision_;
}

Snapshot Tally::Take(Time now, bool for_prometheus) {
  const bool introduces = for_prometheus && totals_.has_new_series;
  if (introduces) {
    totals_.has_new_series = false;
    ++totals_.scrapes;
    ++revision_;
  }
  matcher_.NoteSnapshot();
  Snapshot snapshot = Peek(now);
  snapshot.introduces = introduces;
  return snapshot;
}

Snapshot Tally::Peek(Time now) {
  callers_.ForEach([](Caller& caller) { FoldWindows(caller); });
  caches_.ForEach([](Cache& cache) { FoldWindows(cache); });
  totals_.refusals_forgotten = matcher_.refusals_forgotten();
  return {now, totals_, callers_.Copy(), queues_.Copy(), caches_.Copy()};
}

void Tally::Restore(Snapshot saved, const SavedMatches& matches, Time now) {
  if (saved.totals.born.at != kNoTime) totals_ = saved.totals;
  for (Caller& caller : saved.callers) callers_.Insert(std::move(caller));
  for (Queue& queue : saved.queues) queues_.Insert(std::move(queue));
  for (Cache& cache : saved.caches) caches_.Insert(std::move(cache));
  matcher_.Restore(matches, now - saved.taken_at, totals_.refusals_forgotten);
  SetOptions(options_);
}

}  // namespace throttlewatch
