#include "offline/logs/log_reader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cerrno>
#include <set>

#include "common/glob.h"
#include "common/notice.h"
#include "input/file/log_file.h"

namespace throttlewatch {
namespace {

constexpr std::string_view kStandardInput = "-";

}  // namespace

std::vector<FoundLog> FindLogs(const std::vector<std::string>& patterns) {
  std::vector<FoundLog> logs;
  std::set<FileId> seen;
  for (const std::string& pattern : patterns) {
    if (pattern.empty()) throw UserError("expected a path, not an empty text");
    const Matches matches = Expand(pattern);
    for (const auto& [folder, error] : matches.unreadable) {
      throw UserError(DescribeReadError(folder, error));
    }
    bool found = false;
    for (const std::string& path : matches.paths) {
      struct stat status {};
      if ((path == kStandardInput ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) !=
          0) {
        throw UserError(DescribeReadError(LogName(path), errno));
      }
      if (S_ISDIR(status.st_mode)) {
        if (path == pattern) throw UserError(DescribeReadError(LogName(path), EISDIR));
        continue;
      }
      found = true;
      if (seen.insert({status.st_dev, status.st_ino}).second) logs.push_back({path, pattern});
    }
    if (!found) throw UserError(fmt::format("no file matches {}", pattern));
  }
  return logs;
}

std::string LogName(const std::string& path) { return path == kStandardInput ? "stdin" : path; }

void LogReader::Close::operator()(gzFile_s* file) const { gzclose(file); }

LogReader::LogReader(const std::string& path, size_t max_line_bytes, LineSink& sink)
    : name_(LogName(path)), framer_(max_line_bytes, sink) {
  Descriptor fd(path == kStandardInput ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat status {};
  if (!fd || fstat(fd.get(), &status) != 0) throw UserError(DescribeReadError(name_, errno));
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  // zlib passes on what is not gzip as it is, and reads it straight into the framer.
  file_.reset(gzdopen(fd.get(), "rb"));
  if (file_ == nullptr) throw std::bad_alloc();
  fd.Release();
}

bool LogReader::ReadChunk(size_t bytes) {
  if (ended_) return false;
  const int got =
      gzread(file_.get(), framer_.space(), static_cast<unsigned>(std::min(bytes, kTurnBytes)));
  if (got <= 0) {
    ended_ = true;
    ThrowIfFailed();
    framer_.Finish();
    return false;
  }
  const auto size = static_cast<size_t>(got);
  if (!std::exchange(started_, true) && PackingOf({framer_.space(), size}) != Packing::kPlain) {
    ended_ = true;
    throw UserError(fmt::format(
        "cannot read {}: it is packed with something other than one gzip; unpack it, or pipe its "
        "text to `-`",
        name_));
  }
  framer_.Commit(size);
  return true;
}

uint64_t LogReader::position() const {
  return static_cast<uint64_t>(std::max<z_off_t>(gzoffset(file_.get()), 0));
}

void LogReader::ThrowIfFailed() const {
  const int system_error = errno;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_OK) return;
  if (error == Z_ERRNO) throw UserError(DescribeReadError(name_, system_error));
  throw UserError(
      fmt::format("cannot read {}: its gzip data is {}; `zcat` can pipe what is left to `-`", name_,
                  error == Z_BUF_ERROR ? "cut short" : "damaged"));
}

}  // namespace throttlewatch
