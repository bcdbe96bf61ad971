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
    if constexpr (std::is_same_v<T, Caller>) row.knows_quota_labels = true;
  }
  row.last_seen = now;
}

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

Tally::Tally(const TallyOptions& options, Time now)
    : options_(options), matcher_(options.max_remembered_refusals) {
  totals_.born = Born(now);
}

void Tally::SetOptions(const TallyOptions& options) {
  options_ = options;
  const Window fresh(options.alert_window);
  callers_.table().ForEach([&](Caller& caller) {
    FoldWindows(caller);
    if (caller.alerting.step != fresh.step) caller.alerting = fresh;
  });
  callers_.table().ExpectOtherLabels();
}

[[gnu::flatten]] const Tally::Counted& Tally::Count(const Event& logged, Moment when) {
  const Event& event = logged.witness == Witness::kProgram
                           ? logged
                           : hooked_logs_.WithRightService(logged, when.arrived);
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
  const RowKeys keys = KeysOf(event.service, event.name, event.labels);
  Caller* own = callers_.FindOwn(keys.row, event);
  counted_ = nothing_;
  if (!event.IsAttempt()) {
    AddOtherEvent(own, keys.family, event, when);
  } else if (event.witness == Witness::kMention) {
    AddMention(own, keys.family, event, when);
  } else if (own != nullptr && !own->has_library_lines && event.witness == Witness::kProgram &&
             matcher_.AddPlainSuccess(keys.family, event, when.arrived, counted_.verdict)) {
    AddAttempt(StartCounting(own, event, when), event, counted_.verdict, when);
  } else {
    AddRecord(own, keys.family, event, when);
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

// Of two lines about one attempt, the one that gives more of `provider`, `model` and `key_id` says
// whose attempt it is.
[[gnu::noinline]] void Tally::AddRecord(Caller* own, uint64_t family, const Event& event,
                                        Moment when) {
  Verdict& verdict = counted_.verdict;
  const bool has_library_lines = callers_.HaveLibraryLines(own, event);
  LoggedLine line({family}, event, when.arrived);
  const Matcher::Earlier earlier = matcher_.FindEarlierRecord(
      line, has_library_lines ? Matcher::Records::kSeveralKinds : Matcher::Records::kOneKind,
      verdict);

  Callers::Choice choice =
      event.Failed() ? callers_.Choose(own, event, when.arrived) : Callers::Choice{own};
  Caller* first = earlier.first ? callers_.table().Find(earlier.first->row) : nullptr;
  bool moves = false;
  if (first != nullptr && first != own) {
    const LabelFit fit = first->name == kOverflowLabel ? LabelFit::kSame : FitOf(event, *first);
    moves = fit == LabelFit::kLineHasMore && earlier.can_move;
    // A refusal must be where its request is.
    const bool stays = fit == LabelFit::kLineHasMore ? !moves && verdict.rate_limited > 0
                                                     : fit != LabelFit::kConflict;
    if (first->name != kOverflowLabel) choice = {stays ? first : own};
  }
  Caller& caller = StartCounting(choice.caller, event, when);
  caller.has_library_lines = caller.has_library_lines || has_library_lines;
  line.caller.row = caller.key;

  const std::optional<Note> mention = matcher_.AddRecord(line, earlier, verdict);
  if (mention) TakeBack(*mention, when);
  if (moves) {
    TakeBack(*earlier.first, when);
    verdict.requests += counted_.moved.requests;
    verdict.rate_limited += counted_.moved.rate_limited;
    verdict.misfiled = 0;
  }
  const bool ratio_was_known = caller.ratio_known;
  AddAttempt(caller, event, verdict, when);
  if (choice.is_ambiguous) caller.ratio_known = ratio_was_known;
}

// A mention that another line accounts for belongs to that line's caller, and makes none of its
// own.
[[gnu::noinline]] void Tally::AddMention(Caller* own, uint64_t family, const Event& event,
                                         Moment when) {
  own = callers_.Choose(own, event, when.arrived).caller;
  const bool logs_successes = own != nullptr && own->ratio_known && own->name != kUnknownLabel;
  const auto reach = logs_successes || event.name_is_sure ? Retellings::Reach::kOwnCaller
                                                          : Retellings::Reach::kWholeService;
  // A hook's or a span's second word on a failure has the same model and key as the first.
  const uint64_t sure_row =
      event.only_repeats && own != nullptr && event.named_by_url ? own->key : 0;
  const std::optional<CallerKeys> other =
      matcher_.AccountFor({{family, sure_row}, event, when.arrived}, reach, counted_.verdict);
  // A hook has counted the attempt as a success, and has now seen a refusal in its body.
  const bool corrects_success = event.from_hook && event.status < kFirstErrorStatus;
  if (event.only_repeats && !corrects_success) {
    counted_.verdict.requests = 0;
    if (!other) return;
  }
  Caller* others = other ? callers_.table().Find(other->row) : nullptr;
  Caller& caller = StartCounting(others != nullptr ? others : own, event, when);
  matcher_.AddMention({{other ? other->labels : family, caller.key}, event, when.arrived},
                      counted_.verdict);
  if (corrects_success) counted_.verdict.requests = 0;
  const std::string_view model = LabelValue(event.labels, kModelLabel);
  if (!model.empty() && LabelValue(caller.labels, kModelLabel).empty())
    caller.model_in_errors = model;
  AddAttempt(caller, event, counted_.verdict, when);
}

// A retry that is announced, a call that is given up, or the tokens that a call used.
[[gnu::noinline]] void Tally::AddOtherEvent(Caller* own, uint64_t family, const Event& event,
                                            Moment when) {
  Verdict& verdict = counted_.verdict;
  LoggedLine line({family}, event, when.arrived);
  const Callers::Choice choice = callers_.Choose(own, event, when.arrived);
  std::optional<Matcher::Retried> retried;
  if (event.kind == Kind::kRetry && event.witness == Witness::kLibrary)
    retried = matcher_.TakeRetried(line);
  if (retried) {
    line.caller = retried->caller;
  } else if (choice.is_ambiguous && event.kind != Kind::kTokenUsage) {
    line.caller.row = matcher_.RowOfLatestFailure(line);
  }
  Caller* of_failure = callers_.table().Find(line.caller.row);
  Caller& caller = StartCounting(of_failure != nullptr ? of_failure : choice.caller, event, when);

  if (event.kind == Kind::kRetry) {
    verdict.retries = matcher_.Announce(line);
    caller.retries += verdict.retries;
    if (retried && retried->withdraws_give_up && caller.retries_exhausted > 0)
      --caller.retries_exhausted;
    return;
  }
  if (event.kind == Kind::kRetryExhausted) verdict.given_up = matcher_.GiveUp(line);
  if (event.kind == Kind::kTokenUsage) verdict.token_counts = event.count;
  AddRareCounts(caller, event, verdict, when.happened);
}

// Takes an attempt out of the caller that its first line gave. No snapshot has shown it there, so
// no counter is seen to fall. What only that line said is added to the verdict.
[[gnu::noinline]] void Tally::TakeBack(const Note& first, Moment when) {
  Caller* caller = callers_.table().Find(first.row);
  if (caller == nullptr) return;
  const auto take = [&first](uint64_t& counter, bool was_counted = true) {
    const uint64_t taken = was_counted ? std::min(counter, first.count) : 0;
    counter -= taken;
    return taken;
  };
  Counted::Moved& moved = counted_.moved;
  moved = {take(caller->requests), take(caller->rate_limited, first.Has(kRefused)),
           take(caller->retries, first.Has(kCountedRetry)), first.row};
  take(CodeFor(*caller, first.status, 0, first.arrived).count);
  const auto blamed = std::ranges::max_element(caller->quotas, {}, [&first](const Quota& quota) {
    const bool is_unnamed = quota.dimension == kDefaultLabel;
    return std::pair(quota.hits > 0 && (first.Has(kHadQuota) || is_unnamed), quota.read_at);
  });
  if (blamed != caller->quotas.end()) take(blamed->hits, first.Has(kRefused));

  Verdict& verdict = counted_.verdict;
  verdict.retries += moved.retries;
  verdict.out_of_credit =
      std::max(verdict.out_of_credit, take(caller->out_of_credit, first.Has(kOutOfCredit)));
  verdict.given_up =
      std::max(verdict.given_up, take(caller->retries_exhausted, first.Has(kGaveUp)));

  FoldWindows(*caller);
  const Time counted_at = when.happened == when.arrived ? first.arrived : when.happened;
  const Share share{-static_cast<double>(moved.requests), -static_cast<double>(moved.rate_limited)};
  AddToPastWindows(*caller, share, counted_at, first.arrived);
}

[[gnu::noinline]] Caller& Tally::CallerFor(const Event& event, Moment when) {
  Caller& caller = callers_.Admit(event, when.arrived, totals_.scrapes);
  NoteAdmission(caller, event, Overflow::kCaller, when);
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
  NoteAdmission(row, event, kind, when);
  return row;
}

void Tally::NoteAdmission(Row& row, const Event& event, Overflow kind, Moment when) {
  if (row.born.at == kNoTime) row.born = Born(when.happened);
  if (row.name == kOverflowLabel) totals_.overflow[static_cast<size_t>(kind)] += event.count;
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
    if (caller.batches == 0) caller.batches_born = Born(when.happened);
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

[[gnu::noinline]] void Tally::AddRareCounts(Caller& caller, const Event& event,
                                            const Verdict& verdict, Time at) {
  caller.retries_exhausted += verdict.given_up;
  if (verdict.out_of_credit > 0) {
    if (caller.out_of_credit_born.at == kNoTime) caller.out_of_credit_born = Born(at);
    caller.out_of_credit += verdict.out_of_credit;
    caller.last_out_of_credit_at = at;
  }
  if (event.tokens.all > 0 && verdict.token_counts > 0) {
    if (caller.tokens_born.at == kNoTime) caller.tokens_born = Born(at);
    caller.tokens += event.tokens.all * static_cast<double>(verdict.token_counts);
  }
}

[[gnu::noinline]] void Tally::AddRefusal(Caller& caller, const Event& event, const Verdict& verdict,
                                         Moment when) {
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
  if (callers_.table().ForgetUnseenSince(since)) ++revision_;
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
  callers_.table().ForEach([](Caller& caller) { FoldWindows(caller); });
  caches_.ForEach([](Cache& cache) { FoldWindows(cache); });
  totals_.refusals_forgotten = matcher_.refusals_forgotten();
  return {now, totals_, callers_.table().Copy(), queues_.Copy(), caches_.Copy()};
}

SavedMatches Tally::Recall(Time now) const {
  SavedMatches saved = matcher_.Export(now);
  saved.folded_places = callers_.folded_places();
  return saved;
}

void Tally::Restore(Snapshot saved, const SavedMatches& matches, Time now) {
  if (saved.totals.born.at != kNoTime) totals_ = saved.totals;
  callers_.Restore(std::move(saved.callers), matches.folded_places);
  for (Queue& queue : saved.queues) queues_.Insert(std::move(queue));
  for (Cache& cache : saved.caches) caches_.Insert(std::move(cache));
  matcher_.Restore(matches, now - saved.taken_at, totals_.refusals_forgotten);
  SetOptions(options_);
}

}  // namespace throttlewatch
