#include "count/tally.h"

#include <algorithm>

#include "common/text.h"
#include "decode/scrubber.h"

namespace throttlewatch {
namespace {

constexpr size_t kMaxIdBytes = 128;
constexpr size_t kMaxDimensionBytes = 64;

std::array<Window*, 3> WindowsOf(Caller& caller) {
  return {&caller.recent, &caller.alerting, &caller.history};
}

std::array<Window*, 1> WindowsOf(Cache& cache) { return {&cache.recent}; }

// Lines add to `unfolded`, which is moved to the windows about once a second.
template <typename T>
[[gnu::noinline]] void FoldWindows(T& row) {
  if (row.unfolded.all == 0 && row.unfolded.some == 0) return;
  for (Window* window : WindowsOf(row)) window->Add(row.last_seen, row.unfolded);
  row.unfolded = {};
}

template <typename T>
[[gnu::cold, gnu::noinline]] void AddToPastWindows(T& row, Share share, Time happened, Time now) {
  for (Window* window : WindowsOf(row)) window->AddPast(happened, now, share);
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

[[gnu::flatten]] const Tally::Counted& Tally::Count(const Event& event, Moment when) {
  if (event.kind == Kind::kCacheHit || event.kind == Kind::kCacheMiss) {
    AddLookUp(event, when);
    return nothing_;
  }
  if (event.kind == Kind::kQueueBacklog) {
    if (!Known(event.depth)) return nothing_;
    Queue& queue = RowFor(queues_, event, Overflow::kQueue, when);
    queue.depth = event.depth;
    queue.last_seen = when.happened;
    return nothing_;
  }

  // Lines are matched by their own labels, so that totals stay exact in an overflow row.
  const uint64_t key = RowKey(event.service, event.name, event.labels);
  counted_ = nothing_;
  if (event.witness == Witness::kMention) {
    AddMention(key, event, when);
  } else if (event.IsAttempt()) {
    Caller& caller = StartCounting(callers_.Find(key), event, when);
    if (event.witness == Witness::kLibrary) caller.has_library_lines = true;
    if (caller.has_library_lines ||
        !matcher_.AddPlainSuccess(key, event, when.arrived, counted_.verdict)) {
      AddRecord(caller, key, event, when);
    }
    AddAttempt(caller, event, counted_.verdict, when);
  } else if (event.kind == Kind::kRetry) {
    AddRetry(key, event, when);
  } else {
    StartCounting(callers_.Find(key), event, when).retries_exhausted += event.count;
  }
  return counted_;
}

// The caller that the event counts for: `known`, or if that is null, one made for the event.
inline Caller& Tally::StartCounting(Caller* known, const Event& event, Moment when) {
  Caller& caller = known != nullptr ? *known : CallerFor(event, when);
  Touch(caller, when.arrived);
  counted_.caller = &caller;
  return caller;
}

[[gnu::noinline]] void Tally::AddRecord(Caller& caller, uint64_t key, const Event& event,
                                        Moment when) {
  const auto records =
      caller.has_library_lines ? Matcher::Records::kSeveralKinds : Matcher::Records::kOneKind;
  const Matcher::Misnamed mention = matcher_.AddRecord(
      {KeysOf(caller, key, event), event, when.arrived}, records, counted_.verdict);
  if (mention) TakeBack(*mention, when);
}

// A mention that another line accounts for belongs to that line's caller, and makes none of its
// own.
[[gnu::noinline]] void Tally::AddMention(uint64_t key, const Event& event, Moment when) {
  Caller* own = callers_.Find(key);
  const bool logs_successes = own != nullptr && own->ratio_known && own->name != kUnknownLabel;
  const auto reach =
      logs_successes ? Retellings::Reach::kOwnCaller : Retellings::Reach::kWholeService;
  const std::optional<CallerKeys> other =
      matcher_.AccountFor({{key, key}, event, when.arrived}, reach, counted_.verdict);
  if (event.only_repeats) {
    counted_.verdict.requests = 0;
    if (!other) return;
  }
  Caller& caller = StartCounting(other ? callers_.Find(other->row) : own, event, when);
  matcher_.AddMention({other.value_or(KeysOf(caller, key, event)), event, when.arrived},
                      counted_.verdict);
  AddAttempt(caller, event, counted_.verdict, when);
}

[[gnu::noinline]] void Tally::AddRetry(uint64_t key, const Event& event, Moment when) {
  CallerKeys keys{key, key};
  if (event.witness == Witness::kLibrary) {
    keys = matcher_.RetriedCaller({keys, event, when.arrived}).value_or(keys);
  }
  Caller& caller = StartCounting(callers_.Find(keys.row), event, when);
  counted_.verdict.retries = matcher_.Announce({keys, event, when.arrived});
  caller.retries += counted_.verdict.retries;
}

// No snapshot has shown the mention, so no counter is seen to fall.
[[gnu::noinline]] void Tally::TakeBack(const SeenAttempt& mention, Moment when) {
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
  const Time counted_at = when.happened == when.arrived ? mention.arrived : when.happened;
  AddToPastWindows(*caller, {-count, -count}, counted_at, mention.arrived);
  counted_.moved = mention.count;
}

[[gnu::noinline]] Caller& Tally::CallerFor(const Event& event, Moment when) {
  Event named = event;
  // A scanner's made-up paths share one row.
  if (event.named_by_url && event.status == 404) {
    named.name = kNotFoundLabel;
    named.labels = {};
  }
  Caller& caller = RowFor(callers_, named, Overflow::kCaller, when);
  if (caller.codes.empty()) {
    caller.alerting = Window(options_.alert_window);
    CodeFor(caller, kTooManyRequests, 0, when.happened);
  }
  return caller;
}

template <typename T>
T& Tally::RowFor(RowTable<T>& table, const Event& event, Overflow kind, Moment when) {
  if (T* known = table.Find(RowKey(event.service, event.name, event.labels))) return *known;
  T& row = table.Admit(event.service, event.name, event.labels, when.arrived);
  if (row.born.at == kNoTime) row.born = Born(when.happened);
  if (row.name == kOverflowLabel) totals_.overflow[static_cast<size_t>(kind)] += event.count;
  return row;
}

template <typename T>
inline void Tally::AddToWindows(T& row, Share share, Moment when) {
  if (when.happened != when.arrived)
    return AddToPastWindows(row, share, when.happened, when.arrived);
  row.unfolded.all += share.all;
  row.unfolded.some += share.some;
}

inline void Tally::AddAttempt(Caller& caller, const Event& event, const Verdict& verdict,
                              Moment when) {
  caller.requests += verdict.requests;
  AddToWindows(caller, {.all = static_cast<double>(verdict.requests)}, when);
  if (verdict.requests > 0) {
    CodeFor(caller, event.status, verdict.requests, when.happened).count += verdict.requests;
  }
  if (event.logs_every_attempt ||
      (event.kind == Kind::kRequest && event.status != 0 && event.status < 400)) {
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
    if (caller.batches == 0) caller.batches_born = Born(when.happened);
    caller.batches += verdict.batches;
    caller.batch_items += event.batch_size * static_cast<double>(verdict.batches);
  }
  for (const QuotaReading& reading : event.quotas) {
    ReadQuota(QuotaFor(caller, reading.dimension), reading, when.happened);
  }
  if (verdict.is_of_refusal) AddRefusal(caller, event, verdict, when);
}

[[gnu::noinline]] void Tally::AddRefusal(Caller& caller, const Event& event, const Verdict& verdict,
                                         Moment when) {
  caller.rate_limited += verdict.rate_limited;
  AddToWindows(caller, {.some = static_cast<double>(verdict.rate_limited)}, when);
  caller.last_refusal_at = when.happened;
  Observe(caller.retry_after, kRetryAfterBounds, event.retry_after_seconds, verdict.retry_afters,
          when.happened);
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
  if (quota.hits == 0) quota.hits_born = Born(when.happened);
  quota.hits += hits;
}

void Tally::AddLookUp(const Event& event, Moment when) {
  Cache& cache = RowFor(caches_, event, Overflow::kCache, when);
  Touch(cache, when.arrived);
  const uint64_t hits = event.kind == Kind::kCacheHit ? event.count : 0;
  cache.hits += hits;
  cache.misses += event.count - hits;
  AddToWindows(cache, {static_cast<double>(event.count), static_cast<double>(hits)}, when);
}

inline CodeCount& Tally::CodeFor(Caller& caller, int code, uint64_t count, Time at) {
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
  return caller.codes.emplace_back(CodeCount{code, 0, Born(at)});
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
                    double value, uint64_t count, Time at) {
  if (!Known(value) || count == 0) return;
  if (histogram.born.at == kNoTime) histogram.born = Born(at);
  size_t bucket = 0;
#pragma GCC unroll 8
  for (const double bound : bounds) bucket += value > bound ? 1 : 0;
  histogram.buckets[bucket] += count;
  histogram.sum += value * static_cast<double>(count);
}

Birth Tally::Born(Time at) {
  totals_.has_new_series = true;
  return {at, totals_.scrapes};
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
