// The state directory: one agent's lock on it, and atomic replacement of the file in it. Write is
// for one thread at a time; Discard may be called from another.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "common/descriptor.h"
#include "common/notice.h"
#include "state/format.h"

namespace throttlewatch {

class StateStore {
 public:
  // Throws UserError if another agent has the directory. One that cannot be made is only a failure
  // of each Write, until it can.
  StateStore(std::string directory, NoticeSink notices);

  // Empty if there is no state to go on from. Corrupt state is set aside. Throws UserError for
  // state that cannot be read or is in a newer format, and leaves it untouched.
  std::optional<SavedState> Load();

  // Replaces the file. If that fails, its counters are given up, since they may be behind what is
  // about to be shown. Its offsets are kept.
  void Write(const SavedState& state, uint64_t revision);

  // `revision` is about to be shown, but its Write is late. Gives up any older counters, now and
  // later.
  void Discard(uint64_t revision);

  // Whether the file holds at least this revision.
  bool Holds(uint64_t revision) const { return written_ >= revision; }
  bool healthy() const { return healthy_; }
  uint64_t failures() const { return failures_; }
  const std::string& path() const { return path_; }

 private:
  void Lock();
  std::optional<std::string> Read(const std::string& path) const;
  std::optional<SavedState> Decode(std::string_view bytes, const std::string& path);
  void WriteDraft(std::string_view bytes) const;
  void Replace(std::string_view bytes, uint64_t revision);
  void WriteOffsets(const SavedState& state) const;
  bool GiveUpCounters();
  void Fail(const std::string& cause);

  std::string directory_;
  std::string path_;
  std::string draft_path_;
  // A state file under this name is good only for its offsets and alerts. Renaming it so needs no
  // room on the disk.
  std::string offsets_path_;
  NoticeSink notices_;
  Descriptor lock_;
  std::atomic<bool> locked_ = false;

  std::mutex renaming_;
  uint64_t shown_ = 0;  // guarded by renaming_
  std::atomic<uint64_t> written_ = 0;
  std::atomic<bool> healthy_ = true;
  std::atomic<uint64_t> failures_ = 0;
};

}  // namespace throttlewatch
