#include "input/file/unknown_file.h"

#include <cassert>
#include <cerrno>

#include "input/file/rotated_name.h"

namespace throttlewatch {

bool UnknownFile::MayBeCopy() const { return origin != path || HasArchiveSuffix(path); }

LogFile* UnknownFile::Open() {
  if (file_ == nullptr) file_ = LogFile::Open(path);
  if (file_ != nullptr && file_->Stat().id != info.id) {
    file_.reset();
    errno = ENOENT;
  }
  return file_.get();
}

std::unique_ptr<LogFile> UnknownFile::Release() {
  head_.reset();
  return std::move(file_);
}

const std::string& UnknownFile::Head() {
  assert(file_ != nullptr);
  if (!head_) head_ = file_->Head(kHeadBytes);
  return *head_;
}

bool UnknownFile::IsEarlierCopyOf(const Position& position) {
  assert(file_ != nullptr);
  // An archive's date proves nothing, because it may be the date on which it was packed.
  const bool may_be_older =
      info.version.modified_ns <= position.read_modified_ns || HasArchiveSuffix(path);
  const auto ends_before_offset = [&] {
    return file_->ReadAt(position.cursor.offset - 1, 1).empty();
  };
  return position.cursor.offset > 0 && may_be_older && MayBeCopy() &&
         BeginsLike(position, Head()) && AreOneLog(origin, position.origin) && ends_before_offset();
}

}  // namespace throttlewatch
