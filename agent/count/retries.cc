#include "count/retries.h"

#include <algorithm>

#include "common/hash.h"

namespace throttlewatch {
namespace {

// How long after a refusal a line with the same request id is still taken for its retry.
constexpr Duration kRefusalLifetime = std::chrono::hours(2);

// How long after its announcement an attempt is still taken for the announced retry.
constexpr Duration kLongestBackoff = std::chrono::minutes(15);

// Without ids, at most this many of the newest refusals are examined for each retry. If there are
// more, an older one's wait may be over, so the retry is not called early.
constexpr int kMostRefusalsToConsider = 256;

// True only if the timestamps prove it. A timestamp in whole seconds may be up to a second before
// the real time, so its resolution is added first.
bool CameBeforeEndOfWait(const LoggedLine& line, const Note& refused) {
  const Stamp stamp = line.stamp();
  return refused.logged != kNoTime && stamp.at != kNoTime && refused.wait > Duration{} &&
         stamp.at + stamp.resolution <= refused.logged + refused.wait;
}

}  // namespace

Retries::Retries(size_t capacity)
    : failures_(capacity, kRefusalLifetime), retries_(capacity, kLongestBackoff) {}

bool Retries::AddAttempts(const LoggedLine& line, uint64_t count, bool refused, Verdict& verdict) {
  const bool judged = JudgeRetry(line, count, nullptr, verdict);
  if (refused) {
    RememberFailure(
        line, {.id = line.own_id, .count = count, .logged = line.stamp().at, .wait = line.wait()});
  } else if (line.event.Failed() && line.own_id == 0 && line.event.attempt > 0) {
    // Without ids, the retry of a failure such as a 500 could be blamed on another call's
    // Retry-After. A note with no wait gives that retry something to match that is not early.
    RememberFailure(line, {.count = count});
  }
  return judged;
}

void Retries::AddToAttempts(const LoggedLine& line, const Note& first, uint64_t first_id,
                            Verdict& verdict) {
  // If the attempt is a known refusal, it has a note in `failures_`, taken to be the newest.
  Note* own_note = nullptr;
  if (first.Has(kRefused)) {
    own_note = failures_.Find(line.caller.family, first_id, line.now,
                              [](const Note& /*newest*/) { return Choice::kTake; });
  }
  if (!first.Has(kRetryJudged)) JudgeRetry(line, first.count, own_note, verdict);
  if (!first.Has(kRefused) && !line.event.refused) return;

  // Make sure that the refusal has a note with the best id, wait and time of the two lines.
  const uint64_t id = first_id != 0 ? first_id : line.own_id;
  const Duration wait = std::max(line.wait(), first.wait);
  const Time logged =
      HasDate(first.logged) && !first.Has(kTimeBorrowed) ? first.logged : line.stamp().at;
  if (own_note != nullptr && own_note->id == id) {
    own_note->wait = std::max(own_note->wait, wait);
    if (own_note->logged == kNoTime) own_note->logged = logged;
    return;
  }
  // The ring indexes a note by its id, so a note that gains an id has to be replaced.
  if (own_note != nullptr) own_note->count -= std::min(first.count, own_note->count);
  RememberFailure(line, {.id = id, .count = first.count, .logged = logged, .wait = wait});
}

// Decides whether the line's `count` attempts are retries, and adds them to `verdict` if so.
// Returns false if the line cannot tell: it has no attempt number, and no id that matches a
// refusal. `own_note` is the note of this same attempt, if any, which must not be taken for the
// one retried.
bool Retries::JudgeRetry(const LoggedLine& line, uint64_t count, const Note* own_note,
                         Verdict& verdict) {
  const int attempt = line.event.attempt;
  if (attempt == 1 || (attempt == 0 && line.own_id == 0)) return attempt == 1;

  // Find the failure that this retries. With an id, it is the newest with that id. Without, it is
  // the newest whose wait is over or unknown, and failing that the oldest that is still waiting.
  int considered = 0;
  Note* refused = failures_.Find(line.caller.family, line.own_id, line.now, [&](const Note& note) {
    if (&note == own_note) return Choice::kSkip;
    if (line.own_id != 0 || !CameBeforeEndOfWait(line, note)) return Choice::kTake;
    return ++considered < kMostRefusalsToConsider ? Choice::kFallback : Choice::kStop;
  });
  if (refused == nullptr && attempt == 0) return false;
  if (refused != nullptr) {
    const uint64_t retried = std::min(count, refused->count);
    refused->count -= retried;
    const bool saw_all = considered < kMostRefusalsToConsider;
    if (saw_all && CameBeforeEndOfWait(line, *refused)) verdict.early_retries += retried;
    if (line.own_id != 0) {
      verdict.refused_at = refused->logged;
      verdict.told_to_wait = refused->wait;
    }
  }
  verdict.retries += CountOnce(line, Shown::kAttempted, count);
  return true;
}

void Retries::RememberFailure(const LoggedLine& line, Note failure) {
  // With neither an id nor a time, it could tell a later line nothing.
  if (failure.id == 0 && line.stamp().at == kNoTime) return;
  failure.group = line.caller.family;
  failure.arrived = line.now;
  if (failures_.Add(failure)) ++refusals_forgotten_;
}

uint64_t Retries::Announce(const LoggedLine& line, uint64_t count) {
  return CountOnce(line, Shown::kAnnounced, count);
}

// A retry may be logged twice, as an announcement and as an attempt. This cancels the line's
// `count` retries against unmatched ones of the other kind, then remembers and returns the rest. An
// attempt may come long after its announcement, but an announcement only just after its attempt.
uint64_t Retries::CountOnce(const LoggedLine& line, Shown shown, uint64_t count) {
  const auto group_of = [&](Shown how) {
    return Hash(static_cast<uint64_t>(how), line.caller.family);
  };
  const bool is_announcement = shown == Shown::kAnnounced;
  const uint64_t other_group = group_of(is_announcement ? Shown::kAttempted : Shown::kAnnounced);
  const Time since = is_announcement ? line.now - kPairWindow : kNoTime;
  while (count > 0) {
    Note* other = retries_.FindCompatible(
        other_group, line.own_id, line.now,
        [&](const Note& note) { return note.arrived >= since ? Choice::kTake : Choice::kStop; });
    if (other == nullptr) break;
    const uint64_t used = std::min(count, other->count);
    other->count -= used;
    count -= used;
  }
  if (count > 0) retries_.Add({group_of(shown), line.own_id, count, line.now});
  return count;
}

void Retries::Export(Time now, SavedMatches& saved) const {
  saved.refusals = failures_.Export(now - kRefusalLifetime, kMostSavedRefusals);
  saved.retries = retries_.Export(now - kLongestBackoff, kMostSavedOthers);
}

void Retries::Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten) {
  failures_.Restore(saved.refusals, downtime);
  retries_.Restore(saved.retries, downtime);
  refusals_forgotten_ = refusals_forgotten;
}

}  // namespace throttlewatch
