#include "count/matcher.h"

#include <algorithm>

#include "common/hash.h"

namespace throttlewatch {
namespace {

using namespace std::chrono_literals;
using Choice = NoteRing::Choice;

constexpr Duration kPairWindow = 5s;
// Lines whose own times agree may arrive this far apart, from loggers that buffer.
constexpr Duration kHalfLifetime = 1min;
constexpr Duration kRefusalLifetime = 2h;
constexpr Duration kLongestBackoff = 15min;

// What the first line of a pair has already counted. These are saved: keep their values.
enum Flag : uint16_t {
  kRefused = 1 << 0,
  kHadDuration = 1 << 1,
  kHadRetryAfter = 1 << 2,
  kHadBatch = 1 << 3,
  kRetryJudged = 1 << 4,
  kHadQuota = 1 << 5,
};

// Groups within a caller, besides an error status for each side of a pair.
constexpr uint64_t kHitSide = 1000;
constexpr uint64_t kAnnounced = 1;
constexpr uint64_t kAttempted = 2;

uint64_t IdOf(const Event& event, IdOwner loosest) {
  return event.request_id.empty() || event.id_owner > loosest ? 0 : Hash(event.request_id) | 1;
}

Choice Any(const Note& /*note*/) { return Choice::kTake; }

// Two lines may be about one thing unless both have an id and they differ.
template <typename Choose>
Note* FindCompatible(NoteRing& ring, uint64_t group, uint64_t id, Time now, const Choose& choose) {
  if (id == 0) return ring.Find(group, std::nullopt, now, choose);
  Note* same = ring.Find(group, id, now, choose);
  return same != nullptr ? same : ring.Find(group, 0, now, choose);
}

// Uses up to `count` from compatible notes, and returns what they did not cover.
uint64_t Offset(NoteRing& ring, uint64_t group, uint64_t id, uint64_t count, Time now, Time since) {
  const auto recent = [since](const Note& note) {
    return note.arrived >= since ? Choice::kTake : Choice::kStop;
  };
  while (count > 0) {
    Note* note = FindCompatible(ring, group, id, now, recent);
    if (note == nullptr) break;
    const uint64_t used = std::min(count, note->count);
    note->count -= used;
    count -= used;
  }
  return count;
}

}  // namespace

struct Matcher::Line {
  Line(uint64_t of_caller, const Event& logged_event, Time arrival)
      : caller(of_caller),
        event(logged_event),
        now(arrival),
        id(IdOf(event, IdOwner::kJob)),
        own_id(event.id_owner == IdOwner::kCall ? id : 0),
        refusal(event.IsRefusal()) {}

  // Parsed on demand: most lines that might be retries turn out not to be.
  const Stamp& stamp() const {
    if (!parsed) parsed = ParseStamp(event.time).value_or(Stamp{});
    return *parsed;
  }

  Duration wait() const {
    return Known(event.retry_after_seconds) ? FromSeconds(event.retry_after_seconds) : Duration{};
  }

  // A backlog arrives all at once, so the lines' own times decide where both have them.
  Choice ChooseHalf(const Note& note) const {
    const bool arrived_together = now - note.arrived <= kPairWindow;
    if (arrived_together && id != 0 && note.id == id) return Choice::kTake;
    if (note.logged == kNoTime || stamp().at == kNoTime) {
      return arrived_together ? Choice::kTake : Choice::kStop;
    }
    const Duration later = note.logged - stamp().at;
    if (later > kPairWindow) return Choice::kSkip;
    if (later > Duration{}) return Choice::kFallback;
    return later >= -kPairWindow ? Choice::kTake : Choice::kStop;
  }

  bool CameBeforeEndOf(const Note& refused) const {
    return refused.logged != kNoTime && stamp().at != kNoTime && refused.wait > Duration{} &&
           stamp().at + stamp().resolution <= refused.logged + refused.wait;
  }

  uint64_t caller;
  const Event& event;
  Time now;
  uint64_t id;
  uint64_t own_id;
  bool refusal;
  mutable std::optional<Stamp> parsed;
};

Matcher::Matcher(size_t capacity)
    : halves_(capacity, kHalfLifetime),
      refusals_(capacity, kRefusalLifetime),
      witnesses_(capacity, kLongestBackoff) {}

[[gnu::noinline]] void Matcher::Relate(uint64_t caller, const Event& event, Time now,
                                       Verdict& verdict) {
  const Line line(caller, event, now);
  const bool is_hit = event.kind == Kind::kRateLimitHit;
  const auto side = [&](bool hits) { return Hash(event.status + (hits ? kHitSide : 0), caller); };
  const bool failed = event.status >= 400;

  while (failed && verdict.requests > 0) {
    Note* first = FindCompatible(halves_, side(!is_hit), line.id, now,
                                 [&](const Note& note) { return line.ChooseHalf(note); });
    if (first == nullptr) break;
    Merge(line, *first, std::min(verdict.requests, first->count), verdict);
  }
  const uint64_t alone = verdict.requests;
  if (alone == 0) return;

  const bool judged = JudgeRetry(line, alone, verdict);
  if (line.refusal) {
    verdict.rate_limited += alone;
    Remember(line, line.own_id, alone, line.wait(), line.stamp().at);
  } else if (failed && line.own_id == 0 && event.attempt > 0) {
    // With no ids, the retry of this failure must not be blamed on another call's Retry-After.
    Remember(line, 0, alone, {}, kNoTime);
  }
  if (!failed) return;
  const int flags = (line.refusal ? kRefused : 0) | (judged ? kRetryJudged : 0) |
                    (Known(event.duration_seconds) ? kHadDuration : 0) |
                    (Known(event.retry_after_seconds) ? kHadRetryAfter : 0) |
                    (Known(event.batch_size) ? kHadBatch : 0) |
                    (event.quotas.empty() ? 0 : kHadQuota);
  halves_.Add({side(is_hit), line.id, alone, now, line.stamp().at, line.wait(), snapshots_,
               static_cast<uint16_t>(flags)});
}

// `line` is the second half of `count` attempts: it adds only what the first half lacked.
void Matcher::Merge(const Line& line, Note& first, uint64_t count, Verdict& verdict) {
  const auto had = [&first](Flag flag) { return (first.flags & flag) != 0; };
  first.count -= count;
  verdict.requests -= count;
  if (had(kHadDuration)) verdict.durations -= count;
  if (had(kHadRetryAfter)) verdict.retry_afters -= count;
  if (had(kHadBatch)) verdict.batches -= count;
  if (!had(kRefused)) verdict.rate_limited += count;
  if (had(kRefused) && !had(kHadQuota) && first.snapshots == snapshots_) verdict.misfiled += count;

  // The refusal is remembered afresh, with what both lines know, and must not be taken for the one
  // that this attempt retries.
  const uint64_t first_own_id = line.event.id_owner == IdOwner::kCall ? first.id : 0;
  if (had(kRefused)) {
    if (Note* note = refusals_.Find(line.caller, first_own_id, line.now, Any)) {
      note->count -= std::min(count, note->count);
    }
  }
  if (!had(kRetryJudged)) JudgeRetry(line, count, verdict);
  Remember(line, line.own_id != 0 ? line.own_id : first_own_id, count,
           std::max(line.wait(), first.wait),
           first.logged != kNoTime ? first.logged : line.stamp().at);
}

// Returns whether the line settles if it is a retry.
bool Matcher::JudgeRetry(const Line& line, uint64_t count, Verdict& verdict) {
  const int attempt = line.event.attempt;
  if (attempt == 1 || (attempt == 0 && line.own_id == 0)) return attempt == 1;

  // With no id, a retry is early only if it is early for every refusal that it might follow.
  int looked_at = 0;
  Note* refused = refusals_.Find(line.caller, line.own_id, line.now, [&](const Note& note) {
    constexpr int kMostToConsider = 256;
    if (line.own_id != 0 || !line.CameBeforeEndOf(note)) return Choice::kTake;
    return ++looked_at < kMostToConsider ? Choice::kFallback : Choice::kStop;
  });
  if (refused == nullptr && attempt == 0) return false;
  if (refused != nullptr) {
    const uint64_t retried = std::min(count, refused->count);
    refused->count -= retried;
    if (line.CameBeforeEndOf(*refused)) verdict.early_retries += retried;
    if (line.own_id != 0) {
      verdict.refused_at = refused->logged;
      verdict.told_to_wait = refused->wait;
    }
  }
  const uint64_t news =
      Offset(witnesses_, Hash(kAnnounced, line.caller), line.own_id, count, line.now, kNoTime);
  if (news > 0) witnesses_.Add({Hash(kAttempted, line.caller), line.own_id, news, line.now});
  verdict.retries += news;
  return true;
}

void Matcher::Remember(const Line& line, uint64_t id, uint64_t count, Duration wait, Time logged) {
  if (id == 0 && line.stamp().at == kNoTime) return;  // it could tell a later line nothing
  if (refusals_.Add({line.caller, id, count, line.now, logged, wait})) ++refusals_forgotten_;
}

uint64_t Matcher::Announce(uint64_t caller, const Event& event, Time now) {
  const uint64_t id = IdOf(event, IdOwner::kCall);
  const uint64_t news =
      Offset(witnesses_, Hash(kAttempted, caller), id, event.count, now, now - kPairWindow);
  if (news > 0) witnesses_.Add({Hash(kAnnounced, caller), id, news, now});
  return news;
}

Recollection Matcher::Export(Time now) const {
  return {halves_.Export(now), refusals_.Export(now), witnesses_.Export(now)};
}

void Matcher::Restore(const Recollection& saved, Duration downtime, uint64_t refusals_forgotten) {
  refusals_forgotten_ = refusals_forgotten;
  const std::array rings = {&halves_, &refusals_, &witnesses_};
  for (size_t i = 0; i < rings.size(); ++i) {
    for (Note note : saved[i]) {
      note.arrived += downtime;
      note.snapshots = 0;
      rings[i]->Add(note);
    }
  }
}

}  // namespace throttlewatch
