// Pairs a request line with the `rate_limit_hit` event (the "hit") for the same attempt, so that
// the attempt counts once. Each is one "half" of the pair, and either may come first.
//
//   10:00:00.120  api_request     status 429  request_id r1     one request, refused
//   10:00:00.121  rate_limit_hit  retry_after 12                the same; adds only Retry-After
//   10:00:07.300  rate_limit_hit                                too late, so another refusal
//
// The two must be within a few seconds, have the same caller and error status, and not have
// different request ids. If they have the same id, the request may also be a 200 or a 400, since
// some providers refuse that way and a hit need not give a status.
//
// Ingest thread only; bounded memory.
#pragma once

#include <array>
#include <optional>

#include "common/hash.h"
#include "count/logged_line.h"
#include "count/note_ring.h"

namespace throttlewatch {

class HitPairs {
 public:
  explicit HitPairs(size_t capacity);

  // Finds the other half of `line` among the earlier lines, and returns a copy of its note. The
  // copy's `count` is how many attempts were paired, at most `most`; those cannot pair again.
  std::optional<Note> TakeOtherHalf(const LoggedLine& line, uint64_t most);

  // Keeps `note` of `line` for the other half, which may yet come.
  void Remember(const LoggedLine& line, Note note);

  // A version of Remember for a success with a request id, which takes a few nanoseconds. Returns
  // false, and stores nothing, if a recent hit has that id: TakeOtherHalf must then decide.
  bool RememberSuccess(uint64_t caller, const Event& event, Time now) {
    const uint64_t key = caller ^ (Hash(event.request_id) | 1);
    RecentId& recent = SlotOf(key);
    if (recent.is_hit && recent.IsOf(key, now)) return false;
    recent = RecentId::Of(key, event, now);
    return true;
  }

  // For when a mention shows that a failed request was a refusal. Marks the caller's latest
  // unmarked request with this status, so that a hit which follows does not count it again.
  void MarkRefused(uint64_t caller, int status, Time now);

  std::vector<Note> Export(Time now) const {
    return halves_.Export(now - kLongestDelay, kMostSavedRefusals);
  }
  void Restore(const std::vector<Note>& saved, Duration downtime);

 private:
  // An 8-byte summary of the latest line with a given caller and request id. Successes are too many
  // to have a note each, so this is all that is kept of them.
  struct RecentId {
    static RecentId Of(uint64_t key, const Event& event, Time now) {
      return {static_cast<uint32_t>(key >> 32),
              Tick(now),
              static_cast<uint8_t>(std::min(event.attempt, UINT8_MAX)),
              static_cast<uint16_t>(event.status & kStatusMask),
              event.kind == Kind::kRateLimitHit,
              event.Failed(),
              Known(event.duration_seconds),
              Known(event.batch_size)};
    }
    // Whether this entry is for `key` and was made in this tick or the one before.
    bool IsOf(uint64_t key, Time now) const {
      return tag == key >> 32 && static_cast<uint8_t>(Tick(now) - tick) <= 1;
    }
    // The clock in steps of 2^26 microseconds, which is about a minute.
    static uint8_t Tick(Time now) {
      return static_cast<uint8_t>(now.time_since_epoch().count() >> 26);
    }

    static constexpr int kStatusMask = 1023;
    uint32_t tag = 0;  // the key's upper half, since many keys share a slot
    uint8_t tick = 0;
    uint8_t attempt = 0;
    uint16_t status : 10 = 0;
    bool is_hit : 1 = false;
    bool failed : 1 = false;
    bool had_duration : 1 = false;
    bool had_batch : 1 = false;
  };

  // The two halves of a pair are logged close together, so a small table is enough.
  static constexpr size_t kRecentIdSlots = 4096;

  // The lowest bit of an id's hash is always set, so it is left out of the index.
  RecentId& SlotOf(uint64_t key) { return recent_ids_[(key >> 1) % recent_ids_.size()]; }
  Choice ChooseByTime(const LoggedLine& line, const Note& note) const;
  std::optional<Note> TakeById(const LoggedLine& line, uint64_t most);
  static bool CanBeOneAttempt(const LoggedLine& request, const RecentId& hit, const Note& note);

  NoteRing<Note> halves_;  // failed request lines and hits that have not been paired yet
  // A direct-mapped cache: a new id overwrites whichever one had its slot.
  std::array<RecentId, kRecentIdSlots> recent_ids_{};
  Duration longest_call_{};  // the longest duration of any note, which bounds a search by time
};

}  // namespace throttlewatch
