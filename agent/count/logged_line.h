// An event together with what the matcher needs to compare it with earlier lines: its caller, its
// hashed request id, and when it arrived and was logged. It refers to the event, so it must not
// outlive that.
#pragma once

#include <optional>

#include "count/notes.h"
#include "event/event.h"

namespace throttlewatch {

// Two lines about one attempt are written within this time of each other.
inline constexpr Duration kPairWindow = std::chrono::seconds(5);

// In a storm of refusals, a ring of notes may grow to this many times its configured capacity.
inline constexpr size_t kStormGrowth = 4;

// Loggers buffer, so two lines with matching timestamps may arrive up to this far apart.
inline constexpr Duration kLongestDelay = std::chrono::minutes(1);

// The longest call duration that is allowed for when a line may be stamped at its call's start.
inline constexpr Duration kLongestCall = std::chrono::minutes(15);

struct CallerKeys {
  // The family key: a hash of the service, the api and all labels but `provider`, `model` and
  // `key_id` (see RowKeys). Lines are matched by this.
  uint64_t family = 0;
  uint64_t row = 0;  // the key of the row that the line is counted in, which may be an overflow row
};

class LoggedLine {
 public:
  LoggedLine(CallerKeys of_caller, const Event& logged_event, Time arrival);

  // The line's full timestamp. It is empty if the line has only a time of day, a time borrowed from
  // an earlier line, or no time.
  Stamp stamp() const;

  // The best time that the line has, for TimeAfter to compare. Unlike stamp(), it may be borrowed
  // or only a time of day. It is kNoTime if there is none.
  Time logged() const;

  // How long after `note` it was logged, if both have times. It is negative if it came first.
  std::optional<Duration> TimeAfter(const Note& note) const;

  // The Retry-After period. It is zero if there is none, or if it or its unit is only a guess.
  Duration wait() const;

  // A note of this line. Whoever stores it sets its `group`.
  Note MakeNote(uint64_t count, uint32_t more_flags) const;

  CallerKeys caller;
  const Event& event;
  const Time now;         // when it arrived
  const uint64_t id;      // a hash of any id that it has, or 0
  const uint64_t own_id;  // the same, if the id is the caller's own and so names one call

 private:
  // Parsed on demand: most lines that might be retries turn out not to be.
  const Stamp& Parsed() const;
  mutable std::optional<Stamp> parsed_;
};

// Whether a time from LoggedLine::logged has a date.
bool HasDate(Time logged);

// What a line has given for its attempt, as NoteFlags.
uint32_t FlagsOf(const Event& event);

}  // namespace throttlewatch
