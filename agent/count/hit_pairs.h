// The same attempt on two lines: a request line and a `rate_limit_hit`, in either order.
//
//   10:00:00.120  api_request     status 429  request_id r1     one request, refused
//   10:00:00.121  rate_limit_hit  retry_after 12                the same: it adds only its wait
//   10:00:07.300  rate_limit_hit                                too late, so another refusal
//
// The two must have one caller and one error status, and must not have different ids. With the same
// id their statuses may differ, since some providers refuse with a 200 and a hit need give none.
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

  // The note of an earlier line that `line` is the other half of. Its count, which is at most
  // `most`, is used up.
  std::optional<Note> TakeOtherHalf(const LoggedLine& line, uint64_t most);

  // Keeps `note` of `line` for the other half, which may yet come.
  void Remember(const LoggedLine& line, Note note);

  // The same for a success with an id, in a few nanoseconds. False, with nothing kept, if a recent
  // hit has that id, so that TakeOtherHalf must be asked.
  bool RememberSuccess(uint64_t caller, const Event& event, Time now) {
    const uint64_t key = caller ^ (Hash(event.request_id) | 1);
    RecentId& recent = PlaceOf(key);
    if (recent.is_hit && recent.IsOf(key, now)) return false;
    recent = RecentId::Of(key, event, now);
    return true;
  }

  // A mention has shown that the caller's latest failure with this status was a refusal.
  void MarkRefused(uint64_t caller, int status, Time now);

  std::vector<Note> Export(Time now) const {
    return halves_.Export(now - kLongestDelay, kMostSavedRefusals);
  }
  void Restore(const std::vector<Note>& saved, Duration downtime);

 private:
  // The latest line with one caller and id. Successes are too many for a note each.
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
    bool IsOf(uint64_t key, Time now) const {
      return tag == key >> 32 && static_cast<uint8_t>(Tick(now) - tick) <= 1;
    }
    // The clock in steps of about a minute.
    static uint8_t Tick(Time now) {
      return static_cast<uint8_t>(now.time_since_epoch().count() >> 26);
    }

    static constexpr int kStatusMask = 1023;
    uint32_t tag = 0;
    uint8_t tick = 0;
    uint8_t attempt = 0;
    uint16_t status : 10 = 0;
    bool is_hit : 1 = false;
    bool failed : 1 = false;
    bool had_duration : 1 = false;
    bool had_batch : 1 = false;
  };

  RecentId& PlaceOf(uint64_t key) { return recent_ids_[(key >> 1) % recent_ids_.size()]; }
  Choice ChooseByTime(const LoggedLine& line, const Note& note) const;
  std::optional<Note> TakeById(const LoggedLine& line, uint64_t most);
  static bool CanBeOneAttempt(const LoggedLine& request, const RecentId& hit, const Note& note);

  NoteRing<Note> halves_;
  std::array<RecentId, 4096> recent_ids_{};
  Duration longest_call_{};  // of those that have had a note
};

}  // namespace throttlewatch
