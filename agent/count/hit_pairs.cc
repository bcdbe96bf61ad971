#include "count/hit_pairs.h"

#include <algorithm>

namespace throttlewatch {
namespace {

// A call and its retry never finish this close together, so such lines are about one attempt.
constexpr Duration kSameMoment = std::chrono::milliseconds(5);

enum class Half { kRequest, kHit };

// The ring's group for one half. A line searches the group of the opposite half.
uint64_t GroupOf(uint64_t caller, int status, Half half) {
  constexpr uint64_t kHitOffset = 1000;  // above every status
  return Hash(status + (half == Half::kHit ? kHitOffset : 0), caller);
}

Half HalfOf(const Event& event) {
  return event.kind == Kind::kRateLimitHit ? Half::kHit : Half::kRequest;
}

Half OtherHalfOf(const Event& event) {
  return event.kind == Kind::kRateLimitHit ? Half::kRequest : Half::kHit;
}

// A job's correlation id is shared by many calls, so it cannot show that two lines are one attempt.
bool IdNamesCall(const LoggedLine& line) {
  return line.id != 0 && line.event.id_owner != IdOwner::kJob;
}

// Takes up to `most` attempts out of `note`, and returns a copy of it that has that count.
std::optional<Note> UseUp(Note* note, uint64_t most) {
  if (note == nullptr) return std::nullopt;
  Note used = *note;
  used.count = std::min(most, note->count);
  note->count -= used.count;
  return used;
}

Duration TimeTaken(const Event& event) {
  return Known(event.duration_seconds) ? std::min(FromSeconds(event.duration_seconds), kLongestCall)
                                       : Duration{};
}

}  // namespace

HitPairs::HitPairs(size_t capacity) : halves_(capacity, kLongestDelay + kLongestCall) {
  halves_.GrowToCover(kPairWindow, capacity * kStormGrowth);
}

std::optional<Note> HitPairs::TakeOtherHalf(const LoggedLine& line, uint64_t most) {
  const Event& event = line.event;
  if (event.Failed()) {
    Note* note = halves_.FindCompatible(
        GroupOf(line.caller.family, event.status, OtherHalfOf(event)), line.id, line.now,
        [&](const Note& earlier) { return ChooseByTime(line, earlier); });
    if (note != nullptr) return UseUp(note, most);
  }
  return IdNamesCall(line) ? TakeById(line, most) : std::nullopt;
}

// Judges by time whether `line` can pair with `note`. A backlog arrives all at once, so the lines'
// own times decide where both have them. A line may be stamped when its call began, so the gap may
// be longer by the duration of whichever has the earlier timestamp.
Choice HitPairs::ChooseByTime(const LoggedLine& line, const Note& note) const {
  const Duration waited = line.now - note.arrived;
  if (waited <= kPairWindow && line.id != 0 && note.id == line.id) return Choice::kTake;
  const std::optional<Duration> after = line.TimeAfter(note);
  if (!after) return waited <= kPairWindow ? Choice::kTake : Choice::kStop;

  const Duration note_taken = std::chrono::seconds(note.seconds_taken);
  if (*after > kPairWindow + longest_call_) return Choice::kStop;
  if (*after > kPairWindow + note_taken || waited > kLongestDelay + note_taken) {
    return Choice::kSkip;
  }
  // Prefer a note that was logged before this line to one that only arrived before it.
  if (*after >= Duration{}) return Choice::kTake;
  return -*after > kPairWindow + TimeTaken(line.event) ? Choice::kSkip : Choice::kFallback;
}

// Pairs by request id alone, when the search by status has found nothing. An example is a request
// with status 200 and a hit with no status, from a provider that refuses in the response's body.
std::optional<Note> HitPairs::TakeById(const LoggedLine& line, uint64_t most) {
  const Event& event = line.event;
  const uint64_t key = line.caller.family ^ line.id;
  RecentId& recent = SlotOf(key);
  const bool is_hit = HalfOf(event) == Half::kHit;
  if (!recent.IsOf(key, line.now) || recent.is_hit == is_hit) return std::nullopt;
  if (event.attempt > 0 && recent.attempt > 0 && event.attempt != recent.attempt) {
    return std::nullopt;
  }
  if (is_hit && !event.status_is_assumed && event.status != recent.status) return std::nullopt;
  if (is_hit && !recent.failed) {
    // A success has no note in the ring, so make one from its summary.
    const uint32_t flags = kRetryJudged | FlagIf(recent.had_duration, kHadDuration) |
                           FlagIf(recent.had_batch, kHadBatch);
    recent = {};
    return Note{.id = line.id, .count = 1, .flags = flags};
  }
  // After a 500, a hit is more likely the retry's than another line about the same attempt.
  const int request_status = is_hit ? recent.status : event.status;
  if (request_status >= kFirstErrorStatus && !IsUsedForRefusals(request_status))
    return std::nullopt;
  Note* note = halves_.Find(GroupOf(line.caller.family, recent.status, OtherHalfOf(event)), line.id,
                            line.now, [&](const Note& earlier) {
                              const bool fits = is_hit || CanBeOneAttempt(line, recent, earlier);
                              return fits ? ChooseByTime(line, earlier) : Choice::kStop;
                            });
  return UseUp(note, most);
}

// A request line that follows a hit with the same id is usually the retry. This returns true when
// it is the hit's own attempt instead. After a hit for attempt 1 at 10:00:00.100:
//
//   attempt 1                                      the same attempt
//   attempt 2                                      the retry
//   no number, at 10:00:00.102                     the same: it ended at the same moment
//   no number, at 10:00:00.400, duration 900 ms    the same: it began before the hit
//   no number, at 10:00:02.000, duration 900 ms    the retry
bool HitPairs::CanBeOneAttempt(const LoggedLine& request, const RecentId& hit, const Note& note) {
  const Event& event = request.event;
  const bool same_status = event.status == hit.status;
  if (!same_status && !note.Has(kStatusAssumed)) return false;
  if (event.attempt == 1 || (event.attempt > 0 && event.attempt == hit.attempt)) return true;
  if (event.attempt > 1) return false;
  const std::optional<Duration> after = request.TimeAfter(note);
  if (after && request.stamp().resolution <= kSameMoment) {
    // It was still under way when the hit was logged, or ended in the same moment.
    return *after <= kSameMoment || *after + kSameMoment < TimeTaken(event);
  }
  // The timestamps are missing or coarse. A success is then taken for the retry unless the hit had
  // its status, and so is any line with a later timestamp.
  return (!after || *after <= Duration{}) && (same_status || event.status >= kFirstErrorStatus);
}

void HitPairs::Remember(const LoggedLine& line, Note note) {
  if (IdNamesCall(line)) {
    const uint64_t key = line.caller.family ^ line.id;
    SlotOf(key) = RecentId::Of(key, line.event, line.now);
  }
  if (!line.event.Failed()) return;
  note.group = GroupOf(line.caller.family, line.event.status, HalfOf(line.event));
  longest_call_ = std::max<Duration>(longest_call_, std::chrono::seconds(note.seconds_taken));
  halves_.Add(note);
}

void HitPairs::MarkRefused(uint64_t caller, int status, Time now) {
  Note* note = halves_.Find(
      GroupOf(caller, status, Half::kRequest), std::nullopt, now,
      [](const Note& earlier) { return earlier.Has(kRefused) ? Choice::kSkip : Choice::kTake; });
  if (note != nullptr) note->flags |= kRefused;
}

void HitPairs::Restore(const std::vector<Note>& saved, Duration downtime) {
  halves_.Restore(saved, downtime);
  for (const Note& note : saved) {
    longest_call_ = std::max<Duration>(longest_call_, std::chrono::seconds(note.seconds_taken));
  }
}

}  // namespace throttlewatch
