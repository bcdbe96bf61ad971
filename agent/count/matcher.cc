#include "count/matcher.h"

#include <cassert>

namespace throttlewatch {
namespace {

// Removes from `verdict` what the earlier line `first` has already counted. That is always the
// request itself, and also each detail, such as the duration, that the earlier line gave.
void SubtractAlreadyCounted(const Note& first, Verdict& verdict) {
  assert(first.count <= verdict.requests);
  verdict.requests -= first.count;
  if (first.Has(kHadDuration)) verdict.durations -= first.count;
  if (first.Has(kHadRetryAfter)) verdict.retry_afters -= first.count;
  if (first.Has(kHadBatch)) verdict.batches -= first.count;
  if (first.Has(kHadTokens)) verdict.token_counts -= first.count;
  if (first.Has(kOutOfCredit))
    verdict.out_of_credit -= std::min(verdict.out_of_credit, first.count);
  if (first.Has(kGaveUp)) verdict.given_up -= std::min(verdict.given_up, first.count);
}

// Starts from the assumption that everything in the line is new. Refusals and retries are left at
// zero, and are added once it is known whether an earlier line has counted them.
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
  // A line with `event_count` stands for several attempts, which may match several notes. So each
  // search repeats until no attempt is left in `verdict.requests`, or nothing more matches.
  //
  // First look for another logger's record, such as httpx's line before the program's own.
  if (records == Records::kSeveralLoggers && event.kind == Kind::kRequest) {
    while (verdict.requests > 0) {
      const std::optional<SeenAttempt> first = retellings_.MatchRecord(line, verdict.requests);
      if (!first) break;
      MergeWithEarlier(line, *first, first->own_id, verdict);
      earlier = {.first = first, .matched_other_logger = true};
    }
    earlier.unrecorded = verdict.requests;
  }
  // Then look for the hit that goes with this request line, or the request line for this hit.
  while (verdict.requests > 0) {
    const std::optional<Note> first = pairs_.TakeOtherHalf(line, verdict.requests);
    if (!first) break;
    MergeWithEarlier(line, *first, event.id_owner == IdOwner::kCall ? first->id : 0, verdict);
    earlier.first = first;
  }
  // Only a request line for a single attempt may move counts. A hit may not, because the note that
  // it matched can be out of date: another logger's record may have moved the attempt already.
  earlier.can_move = earlier.first && earlier.first->snapshots == next_snapshot_ &&
                     event.count == 1 && event.kind == Kind::kRequest;
  return earlier;
}

std::optional<Note> Matcher::AddRecord(const LoggedLine& line, const Earlier& earlier,
                                       Verdict& verdict) {
  const Event& event = line.event;
  // The attempt was already known. Update its notes with this line's details and caller, so that a
  // mention or a third record that follows finds the attempt where it is counted.
  if (earlier.first) {
    SeenAttempt* failure = event.Failed() ? retellings_.LatestFailure(line) : nullptr;
    if (failure != nullptr) failure->flags |= AddedFlags(event);
    if (failure != nullptr && failure->row == earlier.first->row) failure->row = line.caller.row;
    if (earlier.matched_other_logger && retellings_.last_matched().row != line.caller.row) {
      retellings_.last_matched().row = line.caller.row;
      retellings_.last_matched().snapshots = 0;  // an attempt moves only once
    }
  }
  // The attempts that no earlier record matched are remembered as new. An error message may have
  // been logged before the record; this record's note then replaces the mention's.
  std::optional<SeenAttempt> mention;
  if (verdict.requests > 0) {
    if (event.Failed()) mention = retellings_.MatchAndRemoveMention(line, verdict.requests);
    const Note note =
        AddNewAttempts(line, event.refused || (mention && mention->Has(kRefused)), verdict);
    pairs_.Remember(line, note);
    if (event.Failed()) retellings_.RememberFailure(line, note, mention ? &*mention : nullptr);
  }
  // Leave a note for another logger's record of the same attempts.
  if (earlier.unrecorded > 0) {
    Note note = line.MakeNote(earlier.unrecorded, FlagIf(event.attempt > 0, kRetryJudged) |
                                                      FlagIf(verdict.retries > 0, kCountedRetry));
    // If an earlier line counted the attempt, a snapshot may have shown it, so it must not move.
    note.snapshots = earlier.first || mention ? 0 : next_snapshot_;
    retellings_.RememberRecord(line, note);
  }
  // If a mention came first, the attempt is now in both its counts and `verdict`. Either the tally
  // subtracts the mention from its caller, or the mention stays and this line adds only what is
  // new. A mention that gave quota readings always stays.
  if (!mention) return std::nullopt;
  const bool can_move = mention->snapshots == next_snapshot_ && !mention->Has(kHadQuota);
  if (mention->row != line.caller.row && can_move) return mention;
  SubtractAlreadyCounted(*mention, verdict);
  if (mention->Has(kRefused)) verdict.rate_limited -= mention->count;
  return std::nullopt;
}

std::optional<CallerKeys> Matcher::FindEarlierFailure(const LoggedLine& mention,
                                                      Retellings::Reach reach, Verdict& verdict) {
  StartVerdict(mention.event, verdict);
  std::optional<CallerKeys> caller;
  while (verdict.requests > 0) {
    const std::optional<SeenAttempt> first =
        retellings_.MatchFailure(mention, verdict.requests, reach);
    if (!first) break;
    const CallerKeys keys{first->caller, first->row};
    MergeWithEarlier(LoggedLine(keys, mention.event, mention.now), *first, first->own_id, verdict);
    // The mention reveals that a failure such as a 403 was a refusal. HitPairs must know that too,
    // or a hit that follows would count the refusal again.
    if (mention.event.refused && !first->Has(kRefused))
      pairs_.MarkRefused(first->caller, first->status, mention.now);
    InferGiveUp(mention.event, *first, verdict);
    if (!caller) caller = keys;
  }
  return caller;
}

// Counts the call as given up if `mention` is an exception that ended it. `failure` is the attempt
// that Retellings has just matched with the mention.
void Matcher::InferGiveUp(const Event& mention, const SeenAttempt& failure, Verdict& verdict) {
  // There is nothing to infer if the line only repeats another, says itself what happens next, or
  // is an `out_of_credit` event that names its api. Nor is there if the failure has no record, or
  // was already counted as given up.
  if (mention.only_repeats || mention.announces_retry || mention.gave_up || mention.name_is_sure ||
      failure.Has(kOnlyMentioned) || failure.Has(kGaveUp)) {
    return;
  }
  SeenAttempt& noted = retellings_.last_matched();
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
                 failure->Has(kGiveUpInferred) && failure->snapshots == next_snapshot_};
}

uint64_t Matcher::RowOfLatestFailure(const LoggedLine& line) {
  const SeenAttempt* failure = retellings_.LatestFailure(line);
  return failure != nullptr ? failure->row : 0;
}

uint64_t Matcher::GiveUp(const LoggedLine& line) {
  SeenAttempt* failure = line.event.count == 1 ? retellings_.FindGivenUp(line) : nullptr;
  if (failure == nullptr) return line.event.count;
  // An exception, or the failure's own line, may have counted this call before the event came.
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

// `line` is about the same attempts as the earlier line `first`, so it adds only what that line
// lacked. `first_id` is the hash of the caller's own request id on the earlier line, or 0.
void Matcher::MergeWithEarlier(const LoggedLine& line, const Note& first, uint64_t first_id,
                               Verdict& verdict) {
  SubtractAlreadyCounted(first, verdict);
  if (first.Has(kRefused)) {
    verdict.is_of_refusal = true;
    // The refusal is already counted. If the first line named no quota, it went under the default
    // dimension, and until a snapshot shows it there it can move to one that this line names.
    if (!first.Has(kHadQuota) && first.snapshots == next_snapshot_)
      verdict.in_default_dimension += first.count;
  } else if (line.event.refused) {
    verdict.rate_limited += first.count;
  }
  retries_.AddToAttempts(line, first, first_id, verdict);
}

// Adds to `verdict` the refusals and retries among the attempts that no earlier line
// reported, which are those left in `verdict.requests`. Returns a note of them, or an empty
// one for a success.
Note Matcher::AddNewAttempts(const LoggedLine& line, bool refused, Verdict& verdict) {
  const bool retry_is_settled = retries_.AddAttempts(line, verdict.requests, refused, verdict);
  if (refused) {
    verdict.rate_limited += verdict.requests;
    verdict.is_of_refusal = true;
  }
  // No later line needs a success's note from here, and making one would parse the timestamp.
  if (!line.event.Failed()) return {};
  const uint32_t as_retry = verdict.retries > 0 ? kWasRetry | kCountedRetry : 0U;
  Note note = line.MakeNote(verdict.requests, FlagIf(retry_is_settled, kRetryJudged) |
                                                  FlagIf(refused, kRefused) | as_retry);
  note.snapshots = next_snapshot_;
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
