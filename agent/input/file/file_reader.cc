#include "input/file/file_reader.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "common/hash.h"

namespace throttlewatch {
namespace {

// A JSON object that is complete but has no newline is counted after this much silence.
constexpr Duration kNewlinePatience = std::chrono::milliseconds(200);
// An object that spans lines and is still unfinished is given up after this much silence.
constexpr Duration kRecordPatience = std::chrono::seconds(2);
// Zeros that have text after them, and do not turn into text within this time, are skipped.
constexpr Duration kZerosPatience = std::chrono::seconds(2);
// Lines that are skipped as history are counted, so that messages can give true line numbers. For
// more history than this, that would slow start-up, so messages give a byte offset instead.
constexpr uint64_t kMostHistoryToNumber = uint64_t{4} << 20;

}  // namespace

FileReader::Progress FileReader::Read(ReadBuffer& buffer, size_t max_line_bytes, Time now) {
  assert(file_ != nullptr);
  const FileVersion version = file_->Stat().version;
  now_ = now;
  if (version != position_.version || last_change_ == kNoTime || last_change_ > now) {
    last_change_ = now;
  }
  const Duration silence = now - last_change_;
  const uint64_t offset = position_.cursor.offset;
  const bool was_in_head = position_.may_be_in_banner() || position_.head_lines.empty();
  const Progress progress = ReadTurn(
      buffer, max_line_bytes, silence >= kNewlinePatience ? Rest::kTakeIfWhole : Rest::kWait);
  if (position_.cursor.offset != offset) {
    position_.read_modified_ns = file_->Stat().version.modified_ns;
    if (was_in_head) NoteHeadLines(position_, *file_);
  }
  if (progress != Progress::kCaughtUp) return progress;
  position_.version = version;
  silence_acted_on_ = silence;
  Cursor& cursor = position_.cursor;
  if (silence >= kRecordPatience && rest_bytes_ == 0 && !sink_->Flush(false)) {
    cursor.record_start = cursor.offset;
  }
  // An archive that is still being written is cut short too.
  const bool is_damaged = silence >= kRecordPatience && !file_->damage().empty();
  return is_damaged && !std::exchange(position_.damage_reported, true) ? Progress::kDamaged
                                                                       : progress;
}

bool FileReader::HasTimeoutDue(Time now) const {
  const auto due = [&](Duration patience) {
    return silence_acted_on_ < patience && now - last_change_ >= patience;
  };
  const Cursor& cursor = position_.cursor;
  const bool may_be_damaged = file_ != nullptr && !file_->damage().empty();
  return zeros_.has_value() || (rest_bytes_ > 0 && due(kNewlinePatience)) ||
         ((cursor.record_start != cursor.offset || may_be_damaged) && due(kRecordPatience));
}

// Returns how many of `bytes` may be read now. They begin at the file offset `start`, and the first
// `overlap` of them have been read before.
//
// On NFS, a file's size can grow before its new bytes arrive, and until then they read as zeros. To
// read past those zeros would lose their lines. It would also put the zeros into the position's
// hash, so that the file would seem to be a different one once the bytes had come.
size_t FileReader::BytesBeforeZeros(std::string_view bytes, uint64_t start, size_t overlap,
                                    bool at_end) {
  // Shorter runs inside a file are part of its text, as in UTF-16.
  static constexpr std::array<char, 16> kRun{};
  const std::optional<Zeros> earlier = std::exchange(zeros_, std::nullopt);
  if ((!at_end && !bytes.ends_with('\0')) || file_->packing() != Packing::kPlain)
    return bytes.size();
  const size_t trailing =
      at_end ? std::max(bytes.find_last_not_of('\0') + 1, overlap) : bytes.size();
  const size_t first = std::min(bytes.find({kRun.data(), kRun.size()}, overlap), trailing);
  const bool is_inside_hole = first > 0 && bytes[first - 1] == '\0';
  if (first == bytes.size() || (is_inside_hole && first != trailing)) return bytes.size();

  Zeros zeros = earlier && earlier->offset == start + first ? *earlier : Zeros{start + first, now_};
  // Zeros at the very start need no wait. A writer without O_APPEND leaves them there when its file
  // is truncated, because it goes on writing at its old offset.
  if (zeros.offset == 0 || std::chrono::abs(now_ - zeros.since) >= kZerosPatience) {
    const FileVersion version = file_->Stat().version;
    if (zeros.last_in != version && !file_->TextFrom(zeros.offset, kFingerprintBytes).empty()) {
      return bytes.size();
    }
    zeros.last_in = version;
  }
  zeros_ = zeros;
  return first;
}

// Each read starts a little before the offset, and compares that overlap with the position's hash.
// So one system call both checks that this is still the same log and fetches what is new in it.
FileReader::Progress FileReader::ReadTurn(ReadBuffer& buffer, size_t max_line_bytes,
                                          Rest rest_policy) {
  if (!replayed_) Replay(buffer, max_line_bytes);
  Cursor& cursor = position_.cursor;
  const size_t overlap = std::min<uint64_t>(cursor.offset, kFingerprintBytes);
  const uint64_t start = cursor.offset - overlap;
  const size_t wanted = std::min(overlap + rest_bytes_ + kTurnBytes, buffer.capacity());
  std::string_view bytes(buffer.data(), file_->ReadAt(start, buffer.data(), wanted));
  if (file_->error() != 0) return Progress::kFailed;
  if (overlap > 0 && Hash(bytes.substr(0, overlap)) != position_.tail_hash)
    return Progress::kMismatch;

  bytes = bytes.substr(0, BytesBeforeZeros(bytes, start, overlap, bytes.size() < wanted));
  const bool at_end = bytes.size() < wanted;
  std::string_view rest = bytes.substr(overlap);
  rest.remove_prefix(FrameLines(rest, max_line_bytes, cursor, *sink_));
  if (at_end &&
      (rest_policy == Rest::kTake || (rest_policy == Rest::kTakeIfWhole && sink_->IsWhole(rest)))) {
    FrameRest(rest, cursor, *sink_);
    rest = {};
  }
  rest_bytes_ = rest.size();
  assert(cursor.record_start <= cursor.offset);

  const std::string_view read = bytes.substr(0, cursor.offset - start);
  const std::string_view tail = read.substr(read.size() - std::min(read.size(), kFingerprintBytes));
  position_.tail_hash = Hash(tail);
  if (start == 0)
    position_.first_line_hash = Hash(read.substr(0, std::min(read.find('\n'), kFingerprintBytes)));
  if (!at_end && rest.empty() && tail.find_first_not_of('\0') == std::string_view::npos &&
      cursor.record_start == cursor.offset) {
    // This is a hole in a sparse file, so jump to its end. The bytes before that end are zeros,
    // like those just hashed, so the hash stays right.
    cursor.record_start = cursor.offset = file_->SkipHole(cursor.offset);
  }
  return at_end ? Progress::kCaughtUp : Progress::kMore;
}

// If state was saved in the middle of a record that spans lines, the sink lost the first lines of
// it in the restart. This gives them to the sink again, muted so that nothing is counted twice.
void FileReader::Replay(ReadBuffer& buffer, size_t max_line_bytes) {
  replayed_ = true;
  const uint64_t end = position_.cursor.offset;
  Cursor again{.offset = position_.cursor.record_start,
               .record_start = position_.cursor.record_start};
  sink_->SetMuted(true);
  while (again.offset < end) {
    const size_t wanted = std::min<uint64_t>(end - again.offset, buffer.capacity());
    const std::string_view bytes(buffer.data(), file_->ReadAt(again.offset, buffer.data(), wanted));
    if (FrameLines(bytes, max_line_bytes, again, *sink_) > 0) continue;
    FrameRest(bytes, again, *sink_);
    break;
  }
  sink_->SetMuted(false);
}

void FileReader::Finish(ReadBuffer& buffer, size_t max_line_bytes) {
  if (file_ != nullptr && rest_bytes_ > 0) ReadTurn(buffer, max_line_bytes, Rest::kTake);
  sink_->Flush(true);
  position_.cursor.record_start = position_.cursor.offset;
}

void FileReader::SkipHistory(size_t max_line_bytes) {
  const FileVersion version = file_->Stat().version;
  const bool numbered = version.size <= kMostHistoryToNumber;
  const size_t wanted =
      numbered ? version.size : std::min<uint64_t>(version.size, max_line_bytes + 1);
  const uint64_t start = version.size - wanted;
  const std::string text = file_->ReadAt(start, wanted);
  // A line that is being written is traffic, unless it is whole and only lacks its newline.
  const std::string_view rest = std::string_view(text).substr(text.rfind('\n') + 1);
  Cursor& cursor = position_.cursor;
  cursor.skipping = rest.size() > max_line_bytes;
  cursor.offset = start + text.size() - (cursor.skipping || sink_->IsWhole(rest) ? 0 : rest.size());
  cursor.record_start = cursor.offset;
  cursor.place =
      numbered ? LinePlace{static_cast<uint64_t>(std::count(text.begin(), text.end(), '\n')), 0}
               : LinePlace{0, cursor.offset};
  position_.read_modified_ns = version.modified_ns;
  Fingerprint(position_, *file_);
  NoteHeadLines(position_, *file_);
}

}  // namespace throttlewatch
