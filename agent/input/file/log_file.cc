#include "input/file/log_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "common/notice.h"

namespace throttlewatch {
namespace {

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

FileInfo InfoOf(const struct stat& status) {
  return {{status.st_dev, status.st_ino},
          {static_cast<uint64_t>(status.st_size), Nanoseconds(status.st_mtim)},
          status.st_nlink == 0};
}

std::string UserName() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
  return found != nullptr ? entry.pw_name : std::to_string(geteuid());
}

std::string GroupName(gid_t id) {
  group entry{};
  group* found = nullptr;
  std::array<char, 16384> text{};
  getgrgid_r(id, &entry, text.data(), text.size(), &found);
  return found != nullptr ? entry.gr_name : std::to_string(id);
}

}  // namespace

std::optional<FileInfo> StatFile(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISREG(status.st_mode)) return InfoOf(status);
  errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
  return std::nullopt;
}

int64_t FileClockNs() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Nanoseconds(now);
}

std::unique_ptr<LogFile> LogFile::Open(const std::string& path) {
  // O_NONBLOCK: if a pipe has just taken the file's name, opening it must not hang.
  Descriptor fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  return fd ? std::make_unique<LogFile>(std::move(fd)) : nullptr;
}

FileInfo LogFile::Stat() const {
  struct stat status {};
  fstat(fd_.get(), &status);
  return InfoOf(status);
}

Packing LogFile::packing() {
  if (packing_) return *packing_;
  std::array<char, kPackingBytes> head{};
  const size_t size = ReadPlain(0, head.data(), head.size());
  const Packing packing = PackingOf({head.data(), size});
  if (size == head.size()) packing_ = packing;
  return packing;
}

size_t LogFile::ReadAt(uint64_t offset, char* out, size_t size) {
  error_ = 0;
  switch (packing()) {
    case Packing::kPlain:
      return ReadPlain(offset, out, size);
    case Packing::kGzip:
    case Packing::kZstd:
      return ReadArchive(offset, out, size);
    default:
      return 0;
  }
}

std::string LogFile::ReadAt(uint64_t offset, size_t size) {
  std::string text(size, '\0');
  text.resize(ReadAt(offset, text.data(), size));
  return text;
}

size_t LogFile::ReadPlain(uint64_t offset, char* out, size_t size) {
  const ssize_t got = pread(fd_.get(), out, size, static_cast<off_t>(offset));
  if (got < 0) error_ = errno;
  return got < 0 ? 0 : static_cast<size_t>(got);
}

size_t LogFile::ReadArchive(uint64_t offset, char* out, size_t size) {
  // An archive that is still being written is unpacked afresh once it has grown.
  const FileVersion version = Stat().version;
  if (archive_ == nullptr || offset < window_start_ || version != archive_version_ ||
      archive_->error() != 0) {
    lseek(fd_.get(), 0, SEEK_SET);
    archive_ = std::make_unique<Unpacker>(fd_.get());
    archive_version_ = version;
    window_.clear();
    window_start_ = 0;
  }
  while (true) {
    const size_t passed = std::min<uint64_t>(offset - window_start_, window_.size());
    window_.erase(0, passed);
    window_start_ += passed;
    if (window_start_ == offset && window_.size() >= size) break;
    constexpr unsigned kStep = 1 << 16;
    const size_t held = window_.size();
    window_.resize(held + kStep);
    window_.resize(held + archive_->Read(&window_[held], kStep));
    if (window_.size() == held) break;
  }
  error_ = archive_->error();
  return window_.copy(out, size);
}

uint64_t LogFile::SkipHole(uint64_t offset) {
  if (packing() != Packing::kPlain) return offset;
  const off_t data = lseek(fd_.get(), static_cast<off_t>(offset), SEEK_DATA);
  return data < 0 ? offset : static_cast<uint64_t>(data);
}

std::string LogFile::TextFrom(uint64_t offset, size_t size) {
  while (true) {
    std::string text = ReadAt(offset, size);
    const size_t nuls = std::min(text.find_first_not_of('\0'), text.size());
    if (nuls == 0) return text;
    offset = SkipHole(offset + nuls);
  }
}

std::string DescribeReadError(const std::string& path, int error) {
  const std::string what = fmt::format("cannot read {}: ", path);
  if (error == EISDIR)
    return what + fmt::format("it is a folder; name its files, as '{}/*.log'", path);
  if (error == ESPIPE) return what + "it is not a regular file; pipe it to `throttlewatch run -`";
  if (error != EACCES) return what + ErrorText(error);

  std::filesystem::path blocked;
  struct stat status {};
  for (const auto& part : std::filesystem::path(path)) {
    if (stat((blocked / part).c_str(), &status) != 0) break;
    blocked /= part;
  }
  stat(blocked.c_str(), &status);
  const bool folder = S_ISDIR(status.st_mode);
  const bool group_may = (status.st_mode & (folder ? S_IXGRP : S_IRGRP)) != 0;
  return what +
         fmt::format("permission denied for user {}{}; {}", UserName(),
                     folder ? " by the folder " + blocked.string() : "",
                     group_may && status.st_gid != 0
                         ? fmt::format("add it to the group \"{}\"", GroupName(status.st_gid))
                         : fmt::format("allow it with `setfacl -m u:{}:rX {}`", UserName(),
                                       blocked.string()));
}

}  // namespace throttlewatch
