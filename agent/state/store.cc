#include "state/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "input/file/log_file.h"

namespace throttlewatch {
namespace {

void Require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

bool IsAt(const Descriptor& folder, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(folder.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

StateStore::StateStore(std::string directory, NoticeSink notices)
    : directory_(std::move(directory)), path_(directory_ + "/state"), notices_(std::move(notices)) {
  try {
    Lock();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::operation_would_block) return;
    throw UserError(
        fmt::format("another throttlewatch is using the state in {}; stop it, or give this "
                    "one its own --state-dir or --no-state",
                    directory_));
  }
}

// The directory itself is locked, which works on a read-only disk too.
void StateStore::Lock() {
  locked_ = false;
  std::filesystem::create_directories(directory_);
  Descriptor folder(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  Require(static_cast<bool>(folder));
  Require(flock(folder.get(), LOCK_EX | LOCK_NB) == 0);
  lock_ = std::move(folder);
  locked_ = true;
}

std::optional<SavedState> StateStore::Load() {
  const auto file = locked_ ? LogFile::Open(path_) : nullptr;
  if (file == nullptr) {
    if (locked_ && errno != ENOENT) notices_(Level::kWarning, DescribeReadError(path_, errno));
    return std::nullopt;
  }
  const std::string bytes = file->ReadAt(0, file->Stat().version.size);
  std::optional<SavedState> state;
  try {
    state = DecodeState(bytes);
  } catch (const NewerState& newer) {
    throw UserError(
        fmt::format("cannot use {}: {}; run the newer release, or start afresh with "
                    "another --state-dir",
                    path_, newer.what()));
  } catch (const CorruptState& corrupt) {
    ++failures_;
    const bool moved = std::rename(path_.c_str(), (path_ + ".corrupt").c_str()) == 0;
    notices_(
        Level::kWarning,
        fmt::format("{} is corrupt: {}; {}counting from zero, and from the end of each file", path_,
                    corrupt.what(), moved ? "set it aside as state.corrupt, and " : ""));
    return std::nullopt;
  }
  // If it can be neither replaced nor removed, the last run may have shown more than it holds.
  try {
    Replace(bytes, 0);
  } catch (const std::system_error& error) {
    if (!Remove()) {
      notices_(Level::kWarning,
               fmt::format("not loading {}, which can be neither replaced nor removed: {}", path_,
                           error.code().message()));
      return std::nullopt;
    }
  }
  failures_ += state->state_failures;
  return state;
}

void StateStore::Write(const SavedState& state, uint64_t revision) {
  if (Holds(revision)) return;
  try {
    // The directory may have been removed, or not have been possible to make until now.
    if (!locked_ || !IsAt(lock_, directory_)) Lock();
    Replace(EncodeState(state), revision);
    if (Holds(revision) && !healthy_.exchange(true))
      notices_(Level::kInfo, "saving state works again");
  } catch (const std::system_error& error) {
    Fail(error.code().message());
  }
}

void StateStore::Replace(std::string_view bytes, uint64_t revision) {
  const std::string draft = path_ + ".new";
  try {
    const Descriptor file(
        open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
    Require(static_cast<bool>(file));
    while (!bytes.empty()) {
      const ssize_t written = write(file.get(), bytes.data(), bytes.size());
      Require(written >= 0 || errno == EINTR);
      bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
    }
    Require(fdatasync(file.get()) == 0);
    {
      const std::lock_guard lock(renaming_);
      if (revision < shown_) return;
      Require(std::rename(draft.c_str(), path_.c_str()) == 0);
      written_ = revision;
    }
    fsync(lock_.get());
  } catch (const std::system_error&) {
    unlink(draft.c_str());
    throw;
  }
}

void StateStore::Discard(uint64_t revision) {
  const std::lock_guard lock(renaming_);
  if (Holds(revision)) return;
  shown_ = std::max(shown_, revision);
  Fail("the disk is too slow");
}

bool StateStore::Remove() {
  written_ = 0;
  return !locked_ || unlink(path_.c_str()) == 0 || errno == ENOENT;
}

void StateStore::Fail(const std::string& cause) {
  Remove();
  ++failures_;
  if (!healthy_.exchange(false)) return;
  notices_(Level::kError,
           fmt::format("cannot save state to {}: {}; still counting and serving, but until "
                       "a save works, a restart begins at zero",
                       path_, cause));
}

}  // namespace throttlewatch
