#include "state/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "common/whole_file.h"
#include "input/file/log_file.h"

namespace throttlewatch {
namespace {

void Require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

// Whether `path` still names the folder that is open as `folder`.
bool IsAt(const Descriptor& folder, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(folder.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

// The parts of a state that remain usable when its counters have been given up.
SavedState WithoutCounters(const SavedState& state) {
  SavedState kept{.snapshot = std::make_shared<Snapshot>(Snapshot{state.snapshot->taken_at}),
                  .positions = state.positions,
                  .alerts = state.alerts};
  kept.positions.gaps = 0;
  for (ReceiverStatus& receiver : kept.alerts.receivers) {
    receiver.sent = receiver.failures = receiver.dropped = 0;
  }
  return kept;
}

}  // namespace

StateStore::StateStore(std::string directory, NoticeSink notices)
    : directory_(std::move(directory)),
      path_(directory_ + "/state"),
      draft_path_(path_ + ".new"),
      offsets_path_(path_ + ".offsets"),
      notices_(std::move(notices)) {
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
  std::optional<std::string> bytes = Read(path_);
  bool counters_are_usable = bytes.has_value();
  if (!bytes) bytes = Read(offsets_path_);
  if (!bytes) return std::nullopt;
  std::optional<SavedState> state = Decode(*bytes, counters_are_usable ? path_ : offsets_path_);
  if (!state) return std::nullopt;

  // Test that the file can be replaced or renamed. If neither works, the last run could not have
  // given up its counters, and may have shown higher ones than the file holds.
  counters_are_usable = counters_are_usable && locked_;
  try {
    if (counters_are_usable) Replace(*bytes, 0);
  } catch (const std::system_error&) {
    counters_are_usable = GiveUpCounters();
  }
  if (!counters_are_usable) {
    notices_(Level::kWarning,
             fmt::format("the last run could not keep its counters in {}; counting from zero, and "
                         "from the saved position in each file",
                         directory_));
    return WithoutCounters(*state);
  }
  failures_ += state->state_failures;
  return state;
}

// Empty if there is no such file. Any other error is retried and then thrown, because an agent that
// started without the file would overwrite it at its first save.
std::optional<std::string> StateStore::Read(const std::string& path) const {
  constexpr int kMostTries = 4;
  constexpr auto kPause = std::chrono::milliseconds(250);
  for (int tries = 1;; ++tries) {
    try {
      // Opening anything but a regular file could hang, as a pipe does.
      Require(StatFile(path).has_value());
      return ReadWholeFile(path);
    } catch (const std::system_error& error) {
      const int code = error.code().value();
      if (code == ENOENT || code == ENOTDIR) return std::nullopt;
      if (tries == kMostTries) {
        throw UserError(fmt::format(
            "{}; the state in {} is left as it is, so mend that, or start afresh with another "
            "--state-dir",
            code == EACCES ? DescribeReadError(path, code)
                           : fmt::format("cannot read {}: {}", path, ErrorText(code)),
            directory_));
      }
    }
    std::this_thread::sleep_for(kPause);
  }
}

std::optional<SavedState> StateStore::Decode(std::string_view bytes, const std::string& path) {
  try {
    return DecodeState(bytes);
  } catch (const NewerState& newer) {
    throw UserError(
        fmt::format("cannot use {}: {}; run the newer release, or start afresh with "
                    "another --state-dir",
                    path, newer.what()));
  } catch (const CorruptState& corrupt) {
    ++failures_;
    const bool moved = std::rename(path.c_str(), (path_ + ".corrupt").c_str()) == 0;
    notices_(Level::kWarning,
             fmt::format("{} is corrupt: {}; {}counting from zero, and from the end of each file",
                         path, corrupt.what(), moved ? "set it aside as state.corrupt, and " : ""));
    return std::nullopt;
  }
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
    if (locked_) WriteOffsets(state);
  }
}

void StateStore::WriteDraft(std::string_view bytes) const {
  const Descriptor file(
      open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
  Require(static_cast<bool>(file));
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    Require(written >= 0 || errno == EINTR);
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
  Require(fdatasync(file.get()) == 0);
}

// Writes a temporary file and renames it into place. If a later revision has been shown meanwhile,
// the new file is already out of date, and becomes `state.offsets` instead.
void StateStore::Replace(std::string_view bytes, uint64_t revision) {
  try {
    WriteDraft(bytes);
    {
      const std::lock_guard lock(renaming_);
      const bool is_behind = revision < shown_;
      Require(std::rename(draft_path_.c_str(), (is_behind ? offsets_path_ : path_).c_str()) == 0);
      if (is_behind) return;
      unlink(offsets_path_.c_str());
      written_ = revision;
    }
    fsync(lock_.get());
  } catch (const std::system_error&) {
    unlink(draft_path_.c_str());
    throw;
  }
}

// Saves the state without its counters, which may fit on a disk that had no room for them.
void StateStore::WriteOffsets(const SavedState& state) const {
  try {
    WriteDraft(EncodeState(WithoutCounters(state)));
    Require(std::rename(draft_path_.c_str(), offsets_path_.c_str()) == 0);
  } catch (const std::system_error&) {
    unlink(draft_path_.c_str());  // the older offsets stand
  }
}

void StateStore::Discard(uint64_t revision) {
  const std::lock_guard lock(renaming_);
  if (Holds(revision)) return;
  shown_ = std::max(shown_, revision);
  Fail("the disk is too slow");
}

// Returns false if the file could be neither renamed nor removed.
bool StateStore::GiveUpCounters() {
  written_ = 0;
  return !locked_ || std::rename(path_.c_str(), offsets_path_.c_str()) == 0 || errno == ENOENT ||
         unlink(path_.c_str()) == 0;
}

void StateStore::Fail(const std::string& cause) {
  GiveUpCounters();
  ++failures_;
  if (!healthy_.exchange(false)) return;
  notices_(Level::kError,
           fmt::format("cannot save state to {}: {}; still counting and serving, but until "
                       "a save works, a restart sets the counters to zero",
                       path_, cause));
}

}  // namespace throttlewatch
