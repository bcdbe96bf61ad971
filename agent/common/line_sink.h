// Where an input hands its lines: one sink for each file, pipe or socket, on the ingest thread.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/time.h"

namespace throttlewatch {

// Every view given to a sink must be followed by this many readable bytes, for the SIMD parser.
inline constexpr size_t kLinePadding = 64;

// Where a line is, for messages. Lines are numbered from 1, starting at `from_byte`.
struct LinePlace {
  uint64_t line = 0;
  uint64_t from_byte = 0;
};

class LineSink {
 public:
  virtual ~LineSink() = default;

  // Takes one line, without its newline. Returns whether the sink now holds part of a record that
  // spans lines.
  virtual bool Line(std::string_view text, const LinePlace& place) = 0;

  // Takes lines that follow each other in memory, each with its newline after it. `first` is the
  // place of the first. Returns how many of them come before the unfinished record that the sink
  // now holds: all of them if it holds none, and 0 if that record began earlier.
  virtual size_t Lines(std::span<const std::string_view> lines, LinePlace first) {
    size_t finished = 0;
    for (size_t i = 0; i < lines.size(); ++i, ++first.line) {
      if (!Line(lines[i], first)) finished = i + 1;
    }
    return finished;
  }

  // A line was skipped for its length.
  virtual void Oversized(const LinePlace& place) = 0;

  // The same, for a line that begins as a JSON array of objects.
  virtual void OversizedArray(const LinePlace& place) { Oversized(place); }

  // About how far the lines have come by their own times, or kNoTime.
  virtual Time reached() const { return kNoTime; }

  // Whether `text` is a whole record, though no newline has ended it.
  virtual bool IsWhole(std::string_view text) = 0;

  // Gives up on an unfinished object, and at the input's end on a container runtime's parts too.
  // Returns what Line does.
  virtual bool Flush(bool at_end) = 0;

  // While muted, lines rebuild unfinished records and count for nothing.
  virtual void SetMuted(bool muted) = 0;
};

}  // namespace throttlewatch
