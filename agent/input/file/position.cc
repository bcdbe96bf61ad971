#include "input/file/position.h"

#include <algorithm>

#include "common/hash.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

std::string TailBefore(uint64_t offset, LogFile& file) {
  const size_t size = std::min<uint64_t>(offset, kFingerprintBytes);
  return file.ReadAt(offset - size, size);
}

uint64_t FirstLineHash(LogFile& file, uint64_t offset) {
  const std::string head = file.ReadAt(0, std::min<uint64_t>(offset, kFingerprintBytes));
  return Hash(std::string_view(head).substr(0, head.find('\n')));
}

std::vector<uint32_t> HashLines(std::string_view head) {
  // A line that is still being written gets no hash yet, unless it looks like a whole JSON object.
  if (head.size() < kHeadBytes && !head.ends_with('}')) head = head.substr(0, head.rfind('\n') + 1);
  std::vector<uint32_t> hashes;
  while (!head.empty() && hashes.size() < kHeadLines) {
    hashes.push_back(static_cast<uint32_t>(Hash(TakeUntil(head, '\n'))));
  }
  return hashes;
}

bool AgreeSoFar(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b) {
  return std::equal(a.begin(), a.begin() + std::min(a.size(), b.size()), b.begin());
}

}  // namespace

bool BeginsLike(const Position& position, std::string_view head) {
  return !position.head_lines.empty() && AgreeSoFar(position.head_lines, HashLines(head));
}

void NoteHeadLines(Position& position, LogFile& file) {
  const auto lines = HashLines(file.Head(std::min<uint64_t>(position.cursor.offset, kHeadBytes)));
  // If the file has been truncated and refilled since it was read, its new lines must not be kept.
  if (lines.size() > position.head_lines.size() && AgreeSoFar(lines, position.head_lines)) {
    position.head_lines = lines;
  }
}

bool Fits(const Position& position, LogFile& file) {
  const uint64_t offset = position.cursor.offset;
  return offset == 0 || (FirstLineHash(file, offset) == position.first_line_hash &&
                         Hash(TailBefore(offset, file)) == position.tail_hash);
}

void Fingerprint(Position& position, LogFile& file) {
  position.first_line_hash = FirstLineHash(file, position.cursor.offset);
  position.tail_hash = Hash(TailBefore(position.cursor.offset, file));
}

}  // namespace throttlewatch
