#include "input/framer.h"

#include <boost/container/static_vector.hpp>
#include <cassert>
#include <cstdlib>
#include <cstring>
#include <new>

#include "common/text.h"

namespace throttlewatch {
namespace {

// The most that a restart reads again to rebuild an unfinished record. A sink gives up on a record
// long before it is this large.
constexpr uint64_t kLongestReplay = uint64_t{16} << 20;

constexpr size_t kMostLinesInBlock = 1024;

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

// Gives the sink the lines at the start of `bytes`, up to the first that needs more care: one
// that is unfinished, is too long, or begins with a hole (a run of zero bytes). Returns their
// total size.
size_t FrameWholeLines(std::string_view bytes, size_t max_line_bytes, Cursor& cursor,
                       LineSink& sink) {
  boost::container::static_vector<std::string_view, kMostLinesInBlock> lines;
  size_t size = 0;
  while (lines.size() < lines.capacity() && size < bytes.size() && bytes[size] != '\0') {
    const size_t end = bytes.find('\n', size);
    if (end == std::string_view::npos || end - size > max_line_bytes) break;
    lines.emplace_back(bytes.data() + size, end - size);
    size = end + 1;
  }
  if (lines.empty()) return 0;
  const size_t finished = sink.Lines({lines.data(), lines.size()}, NextPlace(cursor));
  cursor.place.line += lines.size();
  const size_t finished_bytes = finished == lines.size() ? size : OffsetIn(bytes, lines[finished]);
  if (finished > 0) Advance(cursor, finished_bytes, false);
  if (finished < lines.size()) Advance(cursor, size - finished_bytes, true);
  return size;
}

// Steps over a hole or an oversized line at the start of `bytes`, and returns its size. Returns 0
// if there is neither.
size_t SkipWhatIsNotALine(std::string_view bytes, size_t max_line_bytes, Cursor& cursor,
                          LineSink& sink) {
  size_t size = 0;
  if (bytes.front() == '\0' && !cursor.skipping) {
    // A writer without O_APPEND leaves a hole where its file was truncated.
    size = std::min(bytes.find_first_not_of('\0'), bytes.size());
  } else {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    if (!cursor.skipping && line.size() <= max_line_bytes) return 0;
    if (!cursor.skipping && BeginsArrayOfObjects(line)) {
      sink.OversizedArray(NextPlace(cursor));
    } else if (!cursor.skipping) {
      sink.Oversized(NextPlace(cursor));
    }
    cursor.skipping = line.size() == bytes.size();
    size = std::min(line.size() + 1, bytes.size());
    if (!cursor.skipping) ++cursor.place.line;
  }
  Advance(cursor, size, cursor.record_start != cursor.offset);
  return size;
}

}  // namespace

size_t FrameLines(std::string_view bytes, size_t max_line_bytes, Cursor& cursor, LineSink& sink) {
  std::string_view rest = bytes;
  while (!rest.empty()) {
    size_t size = cursor.skipping ? 0 : FrameWholeLines(rest, max_line_bytes, cursor, sink);
    if (size == 0) size = SkipWhatIsNotALine(rest, max_line_bytes, cursor, sink);
    if (size == 0) break;
    rest.remove_prefix(size);
  }
  return bytes.size() - rest.size();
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
  assert(held_ + size <= buffer_.capacity());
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
