#include "count/tally.h"

#include <cassert>

namespace throttlewatch {

Tally::Tally(const TallyOptions& options, Time now)
    : options_(options), matcher_(options.max_remembered_refusals) {
  totals_.born = counter_.NoteNewSeries(now);
}

void Tally::SetOptions(const TallyOptions& options) {
  options_ = options;
  const Window fresh(options.alert_window);
  callers_.table().ForEach([&](Caller& caller) {
    FlushToWindows(caller);
    if (caller.alerting.step != fresh.step) caller.alerting = fresh;
  });
  callers_.table().ExpectOtherLabels();
}

// A plain success is most lines, and its whole path is inlined here. All else is kept out of line.
[[gnu::flatten]] const Tally::Counted& Tally::Count(const Event& logged, EventTime when) {
  const Event& event = logged.witness == Witness::kProgram
                           ? logged
                           : hooked_logs_.WithRightService(logged, when.arrived);
  if (event.kind == Kind::kCacheHit || event.kind == Kind::kCacheMiss) {
    AddCacheLookUp(event, when);
    return nothing_;
  }
  if (event.kind == Kind::kQueueBacklog) {
    if (!Known(event.depth)) return nothing_;
    Queue& queue = RowFor(queues_, event, Overflow::kQueue, when);
    queue.depth = event.depth;
    queue.last_seen = when.happened;
    return nothing_;
  }

  // Lines are matched by their own labels, and not by the row that they are counted in. Otherwise
  // unrelated callers that share an overflow row could be taken for one.
  const RowKeys keys = KeysOf(event.service, event.name, event.labels);
  Caller* own = callers_.FindOwn(keys.row, event);
  counted_ = nothing_;
  if (!event.IsAttempt()) {
    AddOtherEvent(own, keys.family, event, when);
  } else if (event.witness == Witness::kMention) {
    AddMention(own, keys.family, event, when);
  } else if (own != nullptr && !own->has_library_lines && event.witness == Witness::kProgram &&
             matcher_.AddPlainSuccess(keys.family, event, when.arrived, counted_.verdict)) {
    counter_.AddAttempt(StartCounting(own, event, when), event, counted_.verdict, when);
  } else {
    AddRecord(own, keys.family, event, when);
  }
  return counted_;
}

// Returns the caller that the event counts for: `known`, or if that is null, a new one.
inline Caller& Tally::StartCounting(Caller* known, const Event& event, EventTime when) {
  Caller& caller = known != nullptr ? *known : AddCaller(event, when);
  MarkSeen(caller, when.arrived);
  counted_.caller = &caller;
  return caller;
}

// Two records of one attempt may differ in which of `provider`, `model` and `key_id` they give. The
// attempt belongs to the caller of the one that gives more.
Tally::RecordOwner Tally::ChooseOwner(Caller* own, const Event& event,
                                      const Matcher::Earlier& earlier, EventTime when) {
  const Callers::Choice by_labels =
      event.Failed() ? callers_.Choose(own, event, when.arrived) : Callers::Choice{own};
  Caller* first = earlier.first ? callers_.table().Find(earlier.first->row) : nullptr;
  if (first == nullptr || first == own || first->name == kOverflowLabel) {
    return {.caller = by_labels.caller, .is_ambiguous = by_labels.is_ambiguous};
  }

  const LabelFit fit = FitOf(event, *first);
  if (fit == LabelFit::kConflict) return {.caller = own};
  if (fit != LabelFit::kLineHasMore) return {.caller = first};
  if (earlier.can_move) return {.caller = own, .takes_over_first = true};
  // The request cannot move, usually because a scrape has shown it under the first caller. If this
  // line adds a refusal, that has to join it, or a caller would have a refusal with no request.
  return {.caller = counted_.verdict.rate_limited > 0 ? first : own};
}

[[gnu::noinline]] void Tally::AddRecord(Caller* own, uint64_t family, const Event& event,
                                        EventTime when) {
  Verdict& verdict = counted_.verdict;
  const bool has_library_lines = callers_.HaveLibraryLines(own, event);
  LoggedLine line({family}, event, when.arrived);
  const Matcher::Earlier earlier = matcher_.FindEarlierRecord(
      line, has_library_lines ? Matcher::Records::kSeveralLoggers : Matcher::Records::kOneLogger,
      verdict);

  const RecordOwner owner = ChooseOwner(own, event, earlier, when);
  Caller& caller = StartCounting(owner.caller, event, when);
  caller.has_library_lines = caller.has_library_lines || has_library_lines;
  line.caller.row = caller.key;

  const std::optional<Note> mention = matcher_.AddRecord(line, earlier, verdict);
  if (mention) TakeBack(*mention, when);
  if (owner.takes_over_first) {
    assert(earlier.first.has_value());
    // TakeBack sets `counted_.moved`. It also takes the refusal out of the first caller's quota, so
    // none is left there to move to another dimension.
    TakeBack(*earlier.first, when);
    verdict.requests += counted_.moved.requests;
    verdict.rate_limited += counted_.moved.rate_limited;
    verdict.in_default_dimension = 0;
  }
  // A caller that collects ambiguous failures sees no successes, so it must not get a ratio.
  const bool ratio_was_known = caller.ratio_known;
  counter_.AddAttempt(caller, event, verdict, when);
  if (owner.is_ambiguous) caller.ratio_known = ratio_was_known;
}

// If an earlier line has counted the failure that a mention tells of, the mention goes to that
// line's caller. Only otherwise does it count as an attempt, for a caller of its own.
[[gnu::noinline]] void Tally::AddMention(Caller* own, uint64_t family, const Event& event,
                                         EventTime when) {
  own = callers_.Choose(own, event, when.arrived).caller;
  // If the mention names an API that logs successes, it must stay with that API. Were it matched
  // with another API's failure, its own would read as 0% refused.
  const bool logs_successes = own != nullptr && own->ratio_known && own->name != kUnknownLabel;
  const auto reach = logs_successes || event.name_is_sure ? Retellings::Reach::kOwnCaller
                                                          : Retellings::Reach::kWholeService;
  // A hook or a span may report a failure, and later repeat it with its error code. If the second
  // event has the URL too, it has exactly the labels of the first. So the row to match is certain,
  // and not only the family.
  const uint64_t sure_row =
      event.only_repeats && own != nullptr && event.named_by_url ? own->key : 0;
  const std::optional<CallerKeys> earlier = matcher_.FindEarlierFailure(
      {{family, sure_row}, event, when.arrived}, reach, counted_.verdict);

  // A hook reports a 200 when its headers come, and may then find a refusal in the body, as with
  // GraphQL. That adds a refusal, but not a request.
  const bool corrects_success = event.from_hook && event.status < kFirstErrorStatus;
  if (event.only_repeats && !corrects_success) {
    // Any other repeat is never an attempt of its own. With no failure to add to, it counts
    // nothing.
    counted_.verdict.requests = 0;
    if (!earlier) return;
  }
  Caller* of_earlier = earlier ? callers_.table().Find(earlier->row) : nullptr;
  Caller& caller = StartCounting(of_earlier != nullptr ? of_earlier : own, event, when);
  matcher_.AddMention({{earlier ? earlier->family : family, caller.key}, event, when.arrived},
                      counted_.verdict);
  // This comes after AddMention, which has counted the refusal as it would for a new attempt.
  if (corrects_success) counted_.verdict.requests = 0;
  const std::string_view model = LabelValue(event.labels, kModelLabel);
  if (!model.empty() && LabelValue(caller.labels, kModelLabel).empty()) {
    caller.model_in_errors = model;
  }
  counter_.AddAttempt(caller, event, counted_.verdict, when);
}

// For an event that is not an attempt: a retry that is announced, a call that is given up, or the
// tokens that a call used. Such a line often lacks labels, and then takes the caller of the failure
// that it follows.
[[gnu::noinline]] void Tally::AddOtherEvent(Caller* own, uint64_t family, const Event& event,
                                            EventTime when) {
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
  counter_.AddRareCounts(caller, event, verdict, when.happened);
}

void Tally::TakeBack(const Note& first, EventTime when) {
  if (Caller* caller = callers_.table().Find(first.row)) {
    counted_.moved = counter_.TakeBack(*caller, first, counted_.verdict, when);
  }
}

[[gnu::noinline]] Caller& Tally::AddCaller(const Event& event, EventTime when) {
  Caller& caller = callers_.Admit(event, when.arrived, totals_.scrapes);
  NoteAdmission(caller, event, Overflow::kCaller, when);
  if (caller.codes.empty()) counter_.SetUp(caller, when.happened);
  return caller;
}

template <typename T>
T& Tally::RowFor(RowTable<T>& table, const Event& event, Overflow kind, EventTime when) {
  if (T* known = table.Find(RowKey(event.service, event.name, event.labels))) return *known;
  T& row = table.Admit(event.service, event.name, event.labels, when.arrived);
  NoteAdmission(row, event, kind, when);
  return row;
}

// The table has made a row for the event or, if it is full, has given it an overflow row.
void Tally::NoteAdmission(Row& row, const Event& event, Overflow kind, EventTime when) {
  if (row.born.at == kNoTime) row.born = counter_.NoteNewSeries(when.happened);
  if (row.name == kOverflowLabel) totals_.overflow[static_cast<size_t>(kind)] += event.count;
}

void Tally::AddCacheLookUp(const Event& event, EventTime when) {
  Cache& cache = RowFor(caches_, event, Overflow::kCache, when);
  MarkSeen(cache, when.arrived);
  const uint64_t hits = event.kind == Kind::kCacheHit ? event.count : 0;
  cache.hits += hits;
  cache.misses += event.count - hits;
  AddToWindows(cache, {static_cast<double>(event.count), static_cast<double>(hits)}, when);
}

void Tally::Expire(Time now) {
  const Time since = now - options_.forget_after;
  if (callers_.table().ForgetUnseenSince(since)) ++revision_;
  if (queues_.ForgetUnseenSince(since)) ++revision_;
  if (caches_.ForgetUnseenSince(since)) ++revision_;
}

Snapshot Tally::Take(Time now, bool for_prometheus) {
  // Whether this snapshot is the one that shows new series to Prometheus, at zero.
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
  callers_.table().ForEach([](Caller& caller) { FlushToWindows(caller); });
  caches_.ForEach([](Cache& cache) { FlushToWindows(cache); });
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
