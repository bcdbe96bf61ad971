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
  uint64_t record_start = 0;  // before `offset` while the sink holds part of a record
  LinePlace place;            // of the last newline
  bool skipping = false;      // inside an oversized line, which is already counted
};

// Gives `sink` each whole line of `bytes`, which begin at the cursor and must be padded. Returns
// how many bytes it consumed. What is left is one unfinished line of at most `max_line_bytes`.
size_t FrameLines(std::string_view bytes, size_t max_line_bytes, Cursor& cursor, LineSink& sink);

// Gives `sink` the unfinished line that FrameLines left, as it is.
void FrameRest(std::string_view rest, Cursor& cursor, LineSink& sink);

// Room for padded bytes. Pages that are never read into take no memory.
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

  // Where to read up to kTurnBytes.
  char* space() { return buffer_.data() + held_; }
  void Commit(size_t size);

  // The stream is quiet: a whole object needs no newline.
  void Settle();
  void Finish();

 private:
  size_t max_line_bytes_;
  LineSink& sink_;
  ReadBuffer buffer_;
  size_t held_ = 0;
  Cursor cursor_;
};

}  // namespace throttlewatch
