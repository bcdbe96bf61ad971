#include "input/framer.h"

#include <cstdlib>
#include <cstring>
#include <new>

#include "common/text.h"

namespace throttlewatch {
namespace {

// A sink gives up on a record long before this; the bound is on what a restart must read again.
constexpr uint64_t kLongestReplay = uint64_t{16} << 20;

void Advance(Cursor& cursor, size_t bytes, bool sink_holds_part) {
  cursor.offset += bytes;
  if (!sink_holds_part || cursor.offset - cursor.record_start > kLongestReplay) {
    cursor.record_start = cursor.offset;
  }
}

bool BeginsArrayOfObjects(std::string_view line) {
  line = Trim(line);
  return line.starts_with('[') && Trim(line.substr(1)).starts_with('{');
}

LinePlace NextPlace(const Cursor& cursor) {
  return {cursor.place.line + 1, cursor.place.from_byte};
}

}  // namespace

size_t FrameLines(std::string_view bytes, size_t max_line_bytes, Cursor& cursor, LineSink& sink) {
  const size_t offered = bytes.size();
  sink.Expect(bytes);
  while (!bytes.empty()) {
    bool holds_part = cursor.record_start != cursor.offset;
    size_t size = 0;
    if (bytes.front() == '\0' && !cursor.skipping) {
      // A writer without O_APPEND leaves a hole where its file was truncated.
      size = std::min(bytes.find_first_not_of('\0'), bytes.size());
    } else {
      const std::string_view line = bytes.substr(0, bytes.find('\n'));
      const bool ended = line.size() < bytes.size();
      if (!cursor.skipping && line.size() > max_line_bytes) {
        if (BeginsArrayOfObjects(line)) {
          sink.OversizedArray(NextPlace(cursor));
        } else {
          sink.Oversized(NextPlace(cursor));
        }
        cursor.skipping = true;
      }
      if (!cursor.skipping) {
        if (!ended) break;
        holds_part = sink.Line(line, NextPlace(cursor));
      }
      size = line.size();
      if (ended) {
        ++size;
        ++cursor.place.line;
        cursor.skipping = false;
      }
    }
    bytes.remove_prefix(size);
    Advance(cursor, size, holds_part);
  }
  sink.Expect({});
  return offered - bytes.size();
}

void FrameRest(std::string_view rest, Cursor& cursor, LineSink& sink) {
  if (!rest.empty()) Advance(cursor, rest.size(), sink.Line(rest, NextPlace(cursor)));
}

ReadBuffer::ReadBuffer(size_t capacity)
    : capacity_(capacity), bytes_(static_cast<char*>(std::malloc(capacity + kLinePadding))) {
  if (bytes_ == nullptr) throw std::bad_alloc();
}

void ReadBuffer::Free::operator()(char* bytes) const { std::free(bytes); }

void StreamFramer::Commit(size_t size) {
  const std::string_view bytes(buffer_.data(), held_ + size);
  const std::string_view rest = bytes.substr(FrameLines(bytes, max_line_bytes_, cursor_, sink_));
  if (rest.data() != buffer_.data()) std::memmove(buffer_.data(), rest.data(), rest.size());
  held_ = rest.size();
}

void StreamFramer::Settle() {
  if (held_ == 0 || !sink_.IsWhole({buffer_.data(), held_})) return;
  FrameRest({buffer_.data(), held_}, cursor_, sink_);
  held_ = 0;
}

void StreamFramer::Finish() {
  FrameRest({buffer_.data(), held_}, cursor_, sink_);
  held_ = 0;
  sink_.Flush(true);
}

}  // namespace throttlewatch
