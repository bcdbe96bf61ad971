#include "count/retries.h"

#include <algorithm>

#include "common/hash.h"

namespace throttlewatch {
namespace {

constexpr Duration kRefusalLifetime = std::chrono::hours(2);
constexpr Duration kLongestBackoff = std::chrono::minutes(15);

// With no ids, a retry is not judged early if more refusals than this could be its own.
constexpr int kMostRefusalsToConsider = 256;

bool CameBeforeEndOfWait(const LoggedLine& line, const Note& refused) {
  const Stamp stamp = line.stamp();
  return refused.logged != kNoTime && stamp.at != kNoTime && refused.wait > Duration{} &&
         stamp.at + stamp.resolution <= refused.logged + refused.wait;
}

}  // namespace

Retries::Retries(size_t capacity)
    : failures_(capacity, kRefusalLifetime), retries_(capacity, kLongestBackoff) {}

bool Retries::AddAttempts(const LoggedLine& line, uint64_t count, bool refused, Verdict& verdict) {
  const bool judged = Judge(line, count, nullptr, verdict);
  if (refused) {
    Await(line,
          {.id = line.own_id, .count = count, .logged = line.stamp().at, .wait = line.wait()});
  } else if (line.event.Failed() && line.own_id == 0 && line.event.attempt > 0) {
    // With no ids, the retry of this failure must not be blamed on another call's Retry-After.
    Await(line, {.count = count});
  }
  return judged;
}

void Retries::AddToAttempts(const LoggedLine& line, const Note& first, uint64_t first_id,
                            Verdict& verdict) {
  Note* itself = nullptr;
  if (first.Has(kRefused)) {
    itself = failures_.Find(line.caller.labels, first_id, line.now,
                            [](const Note& /*newest*/) { return Choice::kTake; });
  }
  if (!first.Has(kRetryJudged)) Judge(line, first.count, itself, verdict);
  if (!first.Has(kRefused) && !line.event.refused) return;

  const uint64_t id = first_id != 0 ? first_id : line.own_id;
  const Duration wait = std::max(line.wait(), first.wait);
  const Time logged =
      HasDate(first.logged) && !first.Has(kTimeBorrowed) ? first.logged : line.stamp().at;
  if (itself != nullptr && itself->id == id) {
    itself->wait = std::max(itself->wait, wait);
    if (itself->logged == kNoTime) itself->logged = logged;
    return;
  }
  // A note is found by its id, so one that gains an id is made anew.
  if (itself != nullptr) itself->count -= std::min(first.count, itself->count);
  Await(line, {.id = id, .count = first.count, .logged = logged, .wait = wait});
}

// `itself` is the note of the very attempt that is judged, which cannot be its own retry.
bool Retries::Judge(const LoggedLine& line, uint64_t count, const Note* itself, Verdict& verdict) {
  const int attempt = line.event.attempt;
  if (attempt == 1 || (attempt == 0 && line.own_id == 0)) return attempt == 1;

  int considered = 0;
  Note* refused = failures_.Find(line.caller.labels, line.own_id, line.now, [&](const Note& note) {
    if (&note == itself) return Choice::kSkip;
    if (line.own_id != 0 || !CameBeforeEndOfWait(line, note)) return Choice::kTake;
    return ++considered < kMostRefusalsToConsider ? Choice::kFallback : Choice::kStop;
  });
  if (refused == nullptr && attempt == 0) return false;
  if (refused != nullptr) {
    const uint64_t retried = std::min(count, refused->count);
    refused->count -= retried;
    if (CameBeforeEndOfWait(line, *refused)) verdict.early_retries += retried;
    if (line.own_id != 0) {
      verdict.refused_at = refused->logged;
      verdict.told_to_wait = refused->wait;
    }
  }
  verdict.retries += CountOnce(line, Shown::kAttempted, count);
  return true;
}

void Retries::Await(const LoggedLine& line, Note failure) {
  // With neither an id nor a time, it could tell a later line nothing.
  if (failure.id == 0 && line.stamp().at == kNoTime) return;
  failure.group = line.caller.labels;
  failure.arrived = line.now;
  if (failures_.Add(failure)) ++refusals_forgotten_;
}

uint64_t Retries::Announce(const LoggedLine& line, uint64_t count) {
  return CountOnce(line, Shown::kAnnounced, count);
}

// Sets `count` retries against those that the other kind of line has shown, and returns the rest.
// An attempt may come long after its announcement, but an announcement only just after its attempt.
uint64_t Retries::CountOnce(const LoggedLine& line, Shown shown, uint64_t count) {
  const auto group_of = [&](Shown how) {
    return Hash(static_cast<uint64_t>(how), line.caller.labels);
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
