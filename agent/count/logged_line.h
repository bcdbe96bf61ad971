// One event as the matcher sees it: whose it is, when it arrived and when it was logged. It lasts
// for one call of the matcher.
#pragma once

#include <optional>

#include "count/notes.h"
#include "event/event.h"

namespace throttlewatch {

// Two lines about one attempt are written within this time of each other.
inline constexpr Duration kPairWindow = std::chrono::seconds(5);

// In a storm, this many times the usual number of refusals may wait for their second line.
inline constexpr size_t kStormGrowth = 4;

// Lines whose own times agree may arrive this far apart, from loggers that buffer.
inline constexpr Duration kLongestDelay = std::chrono::minutes(1);

// A call that is stamped at its start may end this much later.
inline constexpr Duration kLongestCall = std::chrono::minutes(15);

struct CallerKeys {
  uint64_t labels = 0;  // the family of the event's own labels, by which lines are matched
  uint64_t row = 0;     // the caller that it is counted for, which may be an overflow row
};

class LoggedLine {
 public:
  LoggedLine(CallerKeys of_caller, const Event& logged_event, Time arrival);

  // Its own time, with its date. Empty if it has only a time of day, a borrowed time or none.
  Stamp stamp() const;

  // Its time, to compare with a note's by TimeAfter. It may be only a time of day, or kNoTime.
  Time logged() const;

  // How long after `note` it was logged, if both have times. It is negative if it came first.
  std::optional<Duration> TimeAfter(const Note& note) const;

  // The wait that the provider surely asked for, or zero.
  Duration wait() const;

  // A note of this line, with all but its group.
  Note MakeNote(uint64_t count, uint32_t more_flags) const;

  CallerKeys caller;
  const Event& event;
  const Time now;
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
