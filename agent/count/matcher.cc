#include "count/matcher.h"

namespace throttlewatch {
namespace {

// Takes out of the verdict what an earlier line has already counted for these attempts.
void Discount(const Note& first, Verdict& verdict) {
  verdict.requests -= first.count;
  if (first.Has(kHadDuration)) verdict.durations -= first.count;
  if (first.Has(kHadRetryAfter)) verdict.retry_afters -= first.count;
  if (first.Has(kHadBatch)) verdict.batches -= first.count;
}

void StartVerdict(const Event& event, Verdict& verdict) {
  verdict.requests = verdict.durations = verdict.retry_afters = verdict.batches = event.count;
  verdict.is_of_refusal = event.refused;
}

}  // namespace

Matcher::Matcher(size_t capacity) : pairs_(capacity), retellings_(capacity), retries_(capacity) {}

Matcher::Misnamed Matcher::AddRecord(const LoggedLine& line, Records records, Verdict& verdict) {
  const Event& event = line.event;
  StartVerdict(event, verdict);
  if (records == Records::kSeveralKinds && event.kind == Kind::kRequest) {
    while (verdict.requests > 0) {
      const std::optional<SeenAttempt> first = retellings_.TakeRecord(line, verdict.requests);
      if (!first) break;
      Merge(line, *first, first->own_id, verdict);
    }
    const uint16_t judged = event.attempt > 0 ? kRetryJudged : 0;
    if (verdict.requests > 0) {
      Note note = line.MakeNote(verdict.requests, judged);
      note.snapshots = snapshots_;
      retellings_.RememberRecord(line, note);
    }
  }
  while (verdict.requests > 0) {
    const std::optional<Note> first = pairs_.TakeOtherHalf(line, verdict.requests);
    if (!first) break;
    Merge(line, *first, event.id_owner == IdOwner::kCall ? first->id : 0, verdict);
  }
  if (verdict.requests < event.count && event.Failed()) retellings_.AddToFailure(line);
  if (verdict.requests == 0) return std::nullopt;

  std::optional<SeenAttempt> mention;
  if (event.Failed()) mention = retellings_.TakeMention(line, verdict.requests);
  const Note note = AddNewAttempts(line, event.refused || mention, verdict);
  pairs_.Remember(line, note);
  if (event.Failed()) retellings_.RememberFailure(line, note, mention ? &*mention : nullptr);
  if (!mention) return std::nullopt;
  const bool can_move = mention->snapshots == snapshots_ && !mention->Has(kHadQuota);
  if (mention->row != line.caller.row && can_move) return mention;
  Discount(*mention, verdict);
  verdict.rate_limited -= mention->count;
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
    if (!first->Has(kRefused)) pairs_.MarkRefused(first->caller, first->status, mention.now);
    if (!caller) caller = keys;
  }
  return caller;
}

void Matcher::AddMention(const LoggedLine& line, Verdict& verdict) {
  if (verdict.requests == 0) return;
  Note note = AddNewAttempts(line, true, verdict);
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
  const int flags = (judged ? kRetryJudged : 0) | (refused ? kRefused : 0);
  Note note = line.MakeNote(verdict.requests, static_cast<uint16_t>(flags));
  note.snapshots = snapshots_;
  return note;
}

SavedMatches Matcher::Export(Time now) const {
  SavedMatches saved{.halves = pairs_.Export(now)};
  retellings_.Export(now, saved);
  retries_.Export(now, saved);
  return saved;
}

void Matcher::Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten) {
  pairs_.Restore(saved.halves, downtime);
  retellings_.Restore(saved, downtime);
  retries_.Restore(saved, downtime, refusals_forgotten);
}

}  // namespace throttlewatch
