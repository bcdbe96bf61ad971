// Cuts bytes into lines. It keeps no text: what it does not consume, its user offers again with
// more after it. So its whole state is a Cursor, which can be saved. One thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "common/line_sink.h"

namespace throttlewatch {

// How far a stream has been read.
struct Cursor {
  uint64_t offset = 0;
  // Where to start reading again after a restart. It is before `offset` while the sink holds the
  // first lines of a record that spans several.
  uint64_t record_start = 0;
  LinePlace place;        // of the last complete line
  bool skipping = false;  // inside an oversized line, which is already counted
};

// Gives `sink` each whole line of `bytes`, which begin at the cursor and must be followed by
// kLinePadding readable bytes. Returns how many bytes it consumed. What is left is one unfinished
// line of at most `max_line_bytes`.
size_t FrameLines(std::string_view bytes, size_t max_line_bytes, Cursor& cursor, LineSink& sink);

// Gives `sink` the unfinished line that FrameLines left, as it is.
void FrameRest(std::string_view rest, Cursor& cursor, LineSink& sink);

// A buffer with kLinePadding spare bytes at its end. Pages that are never read into take no memory.
class ReadBuffer {
 public:
  explicit ReadBuffer(size_t capacity);

  char* data() { return bytes_.get(); }
  size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(char* bytes) const;
  };

  size_t capacity_;
  std::unique_ptr<char, Free> bytes_;
};

// How much an input reads in one turn, before the others get theirs. It fits a core's cache.
inline constexpr size_t kTurnBytes = size_t{64} << 10;

// Frames a pipe, or anything else that cannot be read twice.
class StreamFramer {
 public:
  // `sink` must outlive it.
  StreamFramer(size_t max_line_bytes, LineSink& sink)
      : max_line_bytes_(max_line_bytes), sink_(sink), buffer_(max_line_bytes + kTurnBytes) {}

  // Read up to kTurnBytes into space(), and then pass the number of bytes to Commit.
  char* space() { return buffer_.data() + held_; }
  void Commit(size_t size);

  // Call it when the stream goes quiet. If the unfinished line is a whole JSON object, the sink
  // gets it without waiting for the newline.
  void Settle();

  // Call it at the end of the stream. The sink gets whatever is left.
  void Finish();

 private:
  size_t max_line_bytes_;
  LineSink& sink_;
  ReadBuffer buffer_;
  size_t held_ = 0;  // the bytes of an unfinished line, at the start of `buffer_`
  Cursor cursor_;
};

}  // namespace throttlewatch
