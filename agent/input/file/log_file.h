// One open log, plain or packed, read by position. One thread.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/descriptor.h"
#include "common/time.h"
#include "input/unpacker.h"

namespace throttlewatch {

struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

// What changes when a file is written.
struct FileVersion {
  uint64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileVersion&) const = default;
};

struct FileInfo {
  FileId id;
  FileVersion version;
  bool deleted = false;
};

// Follows links. Empty, with errno set, unless `path` is a regular file.
std::optional<FileInfo> StatFile(const std::string& path);

// The clock that stamps files, which lags the precise one by up to a tick.
int64_t FileClockNs();

class LogFile {
 public:
  // Null, with errno set, if it cannot be opened.
  static std::unique_ptr<LogFile> Open(const std::string& path);

  explicit LogFile(Descriptor fd) : fd_(std::move(fd)) {}

  FileInfo Stat() const;
  Packing packing();

  // Reads up to `size` bytes of the log's text, and fewer only at its end or on an error, which
  // error() then gives. In an archive, going back further than the last read starts from the top.
  size_t ReadAt(uint64_t offset, char* out, size_t size);
  std::string ReadAt(uint64_t offset, size_t size);
  int error() const { return error_; }

  // See Unpacker::damage. It shows only once reading has come that far.
  std::string_view damage() const { return archive_ != nullptr ? archive_->damage() : ""; }

  // The first offset from `offset` on that the file system does not know to be a hole.
  uint64_t SkipHole(uint64_t offset);

  // Up to `size` bytes, from the first at or after `offset` that is not NUL.
  std::string TextFrom(uint64_t offset, size_t size);
  std::string Head(size_t size) { return TextFrom(0, size); }

 private:
  size_t ReadPlain(uint64_t offset, char* out, size_t size);
  size_t ReadArchive(uint64_t offset, char* out, size_t size);

  Descriptor fd_;
  std::optional<Packing> packing_;
  int error_ = 0;

  std::unique_ptr<Unpacker> archive_;
  FileVersion archive_version_;
  std::string window_;  // the text that was last unpacked
  uint64_t window_start_ = 0;
};

// "cannot read PATH: ...", naming the folder or group that is in the way.
std::string DescribeReadError(const std::string& path, int error);

}  // namespace throttlewatch
