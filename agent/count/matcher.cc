#include "count/matcher.h"

namespace throttlewatch {
namespace {

// Takes out of the verdict what an earlier line has already counted for these attempts.
void Discount(const Note& first, Verdict& verdict) {
  verdict.requests -= first.count;
  if (first.Has(kHadDuration)) verdict.durations -= first.count;
  if (first.Has(kHadRetryAfter)) verdict.retry_afters -= first.count;
  if (first.Has(kHadBatch)) verdict.batches -= first.count;
  if (first.Has(kHadTokens)) verdict.token_counts -= first.count;
  if (first.Has(kOutOfCredit))
    verdict.out_of_credit -= std::min(verdict.out_of_credit, first.count);
  if (first.Has(kGaveUp)) verdict.given_up -= std::min(verdict.given_up, first.count);
}

void StartVerdict(const Event& event, Verdict& verdict) {
  verdict.requests = verdict.durations = verdict.retry_afters = verdict.batches =
      verdict.token_counts = event.count;
  verdict.out_of_credit = event.out_of_credit ? event.count : 0;
  verdict.given_up = event.gave_up ? event.count : 0;
  verdict.is_of_refusal = event.refused;
}

}  // namespace

Matcher::Matcher(size_t capacity) : pairs_(capacity), retellings_(capacity), retries_(capacity) {}

Matcher::Earlier Matcher::FindEarlierRecord(const LoggedLine& line, Records records,
                                            Verdict& verdict) {
  const Event& event = line.event;
  StartVerdict(event, verdict);
  Earlier earlier;
  if (records == Records::kSeveralKinds && event.kind == Kind::kRequest) {
    while (verdict.requests > 0) {
      const std::optional<SeenAttempt> first = retellings_.TakeRecord(line, verdict.requests);
      if (!first) break;
      Merge(line, *first, first->own_id, verdict);
      earlier = {.first = first, .is_retold = true};
    }
    earlier.unrecorded = verdict.requests;
  }
  while (verdict.requests > 0) {
    const std::optional<Note> first = pairs_.TakeOtherHalf(line, verdict.requests);
    if (!first) break;
    Merge(line, *first, event.id_owner == IdOwner::kCall ? first->id : 0, verdict);
    earlier.first = first;
  }
  // A hit moves nothing: the request's note may be one of several, and another may have moved it.
  earlier.can_move = earlier.first && earlier.first->snapshots == snapshots_ && event.count == 1 &&
                     event.kind == Kind::kRequest;
  return earlier;
}

std::optional<Note> Matcher::AddRecord(const LoggedLine& line, const Earlier& earlier,
                                       Verdict& verdict) {
  const Event& event = line.event;
  if (earlier.first) {
    SeenAttempt* failure = event.Failed() ? retellings_.LatestFailure(line) : nullptr;
    if (failure != nullptr) failure->flags |= AddedFlags(event);
    if (failure != nullptr && failure->row == earlier.first->row) failure->row = line.caller.row;
    if (earlier.is_retold && retellings_.last_taken().row != line.caller.row) {
      retellings_.last_taken().row = line.caller.row;
      retellings_.last_taken().snapshots = 0;  // an attempt moves only once
    }
  }
  std::optional<SeenAttempt> mention;
  if (verdict.requests > 0) {
    if (event.Failed()) mention = retellings_.TakeMention(line, verdict.requests);
    const Note note =
        AddNewAttempts(line, event.refused || (mention && mention->Has(kRefused)), verdict);
    pairs_.Remember(line, note);
    if (event.Failed()) retellings_.RememberFailure(line, note, mention ? &*mention : nullptr);
  }
  if (earlier.unrecorded > 0) {
    Note note = line.MakeNote(earlier.unrecorded, FlagIf(event.attempt > 0, kRetryJudged) |
                                                      FlagIf(verdict.retries > 0, kCountedRetry));
    // What an earlier line counted may have been shown.
    note.snapshots = earlier.first || mention ? 0 : snapshots_;
    retellings_.RememberRecord(line, note);
  }
  if (!mention) return std::nullopt;
  const bool can_move = mention->snapshots == snapshots_ && !mention->Has(kHadQuota);
  if (mention->row != line.caller.row && can_move) return mention;
  Discount(*mention, verdict);
  if (mention->Has(kRefused)) verdict.rate_limited -= mention->count;
  return std::nullopt;
}

std::optional<CallerKeys> Matcher::AccountFor(const LoggedLine& mention, Retellings::Reach reach,
                                              Verdict& verdict) {
  StartVerdict(mention.event, verdict);
  std::optional<CallerKeys> caller;
  while (verdict.requests > 0) {
    const std::optional<SeenAttempt> first =
        retellings_.TakeFailure(mention, verdict.requests, reach);
    if (!first) break;
    const CallerKeys keys{first->caller, first->row};
    Merge(LoggedLine(keys, mention.event, mention.now), *first, first->own_id, verdict);
    if (mention.event.refused && !first->Has(kRefused))
      pairs_.MarkRefused(first->caller, first->status, mention.now);
    JudgeException(mention.event, *first, verdict);
    if (!caller) caller = keys;
  }
  return caller;
}

void Matcher::JudgeException(const Event& mention, const SeenAttempt& failure, Verdict& verdict) {
  if (mention.only_repeats || mention.announces_retry || mention.gave_up || mention.name_is_sure ||
      failure.Has(kOnlyMentioned) || failure.Has(kGaveUp)) {
    return;
  }
  SeenAttempt& noted = retellings_.last_taken();
  noted.flags |= kExceptionFollowed;
  if (!give_ups_.EndsCall(mention, failure)) return;
  noted.flags |= kGaveUp | kGiveUpInferred;
  verdict.given_up += failure.count;
}

std::optional<Matcher::Retried> Matcher::TakeRetried(const LoggedLine& line) {
  SeenAttempt* failure = retellings_.FindRetried(line);
  give_ups_.NoteRetry(line.event.service, failure);
  if (failure == nullptr) return std::nullopt;
  failure->flags |= kRetryAnnounced;
  return Retried{{failure->caller, failure->row},
                 failure->Has(kGiveUpInferred) && failure->snapshots == snapshots_};
}

uint64_t Matcher::RowOfLatestFailure(const LoggedLine& line) {
  const SeenAttempt* failure = retellings_.LatestFailure(line);
  return failure != nullptr ? failure->row : 0;
}

uint64_t Matcher::GiveUp(const LoggedLine& line) {
  SeenAttempt* failure = line.event.count == 1 ? retellings_.FindGivenUp(line) : nullptr;
  if (failure == nullptr) return line.event.count;
  const bool was_counted = failure->Has(kGaveUp);
  failure->flags |= kGaveUp | kGiveUpNamed;
  return was_counted ? 0 : 1;
}

void Matcher::AddMention(const LoggedLine& line, Verdict& verdict) {
  if (verdict.requests == 0) return;
  Note note = AddNewAttempts(line, line.event.refused, verdict);
  if (line.event.announces_retry) {
    verdict.retries += retries_.Announce(line, verdict.requests);
    note.flags |= kRetryAnnounced;
  }
  retellings_.RememberFailure(line, note);
}

// `line` tells of attempts that `first` has told of, so it adds only what that line lacked.
void Matcher::Merge(const LoggedLine& line, const Note& first, uint64_t first_id,
                    Verdict& verdict) {
  Discount(first, verdict);
  if (first.Has(kRefused)) {
    verdict.is_of_refusal = true;
    if (!first.Has(kHadQuota) && first.snapshots == snapshots_) verdict.misfiled += first.count;
  } else if (line.event.refused) {
    verdict.rate_limited += first.count;
  }
  retries_.AddToAttempts(line, first, first_id, verdict);
}

// `line` is the first to tell of the attempts that are left in `verdict`. Returns a note of them.
Note Matcher::AddNewAttempts(const LoggedLine& line, bool refused, Verdict& verdict) {
  const bool judged = retries_.AddAttempts(line, verdict.requests, refused, verdict);
  if (refused) {
    verdict.rate_limited += verdict.requests;
    verdict.is_of_refusal = true;
  }
  // A success's note holds nothing that is needed, and making it would parse its time.
  if (!line.event.Failed()) return {};
  const uint32_t as_retry = verdict.retries > 0 ? kWasRetry | kCountedRetry : 0U;
  Note note = line.MakeNote(verdict.requests,
                            FlagIf(judged, kRetryJudged) | FlagIf(refused, kRefused) | as_retry);
  note.snapshots = snapshots_;
  return note;
}

SavedMatches Matcher::Export(Time now) const {
  SavedMatches saved{.halves = pairs_.Export(now), .habits = give_ups_.Export()};
  retellings_.Export(now, saved);
  retries_.Export(now, saved);
  return saved;
}

void Matcher::Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten) {
  pairs_.Restore(saved.halves, downtime);
  retellings_.Restore(saved, downtime);
  give_ups_.Restore(saved.habits);
  retries_.Restore(saved, downtime, refusals_forgotten);
}

}  // namespace throttlewatch
