// The interface through which an input delivers its lines. There is one sink for each file, pipe or
// socket, and it is called on the ingest thread.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/time.h"

namespace throttlewatch {

// Every view given to a sink must be followed by this many readable bytes, for the SIMD parser.
inline constexpr size_t kLinePadding = 64;

// The position of a line, for use in messages. Line 1 is the line at offset `from_byte`, which is
// not 0 if the earlier part of the file was skipped.
struct LinePlace {
  uint64_t line = 0;
  uint64_t from_byte = 0;
};

class LineSink {
 public:
  virtual ~LineSink() = default;

  // Takes one line, without its newline. Returns true if the sink is left holding the start of a
  // record that continues on later lines.
  virtual bool Line(std::string_view text, const LinePlace& place) = 0;

  // Takes several lines that are adjacent in memory, each followed by its newline. `first` is the
  // position of the first one. Returns how many of the lines come before the unfinished record that
  // the sink holds afterwards: all of them if it holds none, and 0 if that record began earlier.
  virtual size_t Lines(std::span<const std::string_view> lines, LinePlace first) {
    size_t finished = 0;
    for (size_t i = 0; i < lines.size(); ++i, ++first.line) {
      if (!Line(lines[i], first)) finished = i + 1;
    }
    return finished;
  }

  // Reports a line that was skipped because it is too long.
  virtual void Oversized(const LinePlace& place) = 0;

  // The same, for a line that begins as a JSON array of objects.
  virtual void OversizedArray(const LinePlace& place) { Oversized(place); }

  // Roughly the latest timestamp in the lines so far, or kNoTime. When several files have a
  // backlog, the one that is furthest behind by this time is read first.
  virtual Time reached() const { return kNoTime; }

  // Whether `text`, which no newline has ended yet, is already a complete record.
  virtual bool IsWhole(std::string_view text) = 0;

  // Discards an unfinished JSON object and counts it as malformed. If `at_end`, it also decodes
  // what it has of a line that a container runtime split into parts. Returns whether the sink still
  // holds part of a record.
  virtual bool Flush(bool at_end) = 0;

  // While the sink is muted, it decodes lines but counts nothing. After a restart, an input replays
  // lines in this way to rebuild a record that was unfinished when the state was saved.
  virtual void SetMuted(bool muted) = 0;
};

}  // namespace throttlewatch
