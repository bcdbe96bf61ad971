// Which journal to read, and where reading stands in it. Plain data.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/time.h"

namespace throttlewatch {

inline uint64_t EpochMicroseconds(Time time) {
  const auto since_epoch = std::max(time.time_since_epoch(), Duration{});
  return static_cast<uint64_t>(
      std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count());
}

struct JournalSelection {
  // For messages and the `input` label: "journal", or "journal of a.service in /some/folder".
  std::string Name() const {
    std::string name = "journal";
    for (const std::string& unit : units) name += (&unit == units.data() ? " of " : ", ") + unit;
    return directory.empty() ? name : name + " in " + directory;
  }

  std::string directory;           // empty: this host's own journal
  std::vector<std::string> units;  // patterns; none: all
  Time since = kNoTime;            // earlier entries may be skipped
};

// How far one journal has been read. It is saved in the state file, and holds no log text.
struct JournalPosition {
  std::string input;
  std::string directory;
  std::string cursor;  // of the last entry that was read; empty if there was none
  // A long message is split over several entries. If any were unfinished at `cursor`, this is the
  // cursor of the oldest one's first part.
  std::string unfinished_cursor;
  // Where to start if there is no cursor, for example because the journal was empty.
  uint64_t since_microseconds = 0;
};

}  // namespace throttlewatch
