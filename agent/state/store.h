// The state directory: one agent's lock on it, and atomic replacement of the state file in it.
//
// A counter must never restart from a lower value than a scrape has shown, unless that is zero. So
// when a save fails or is late, the file is renamed `state.offsets`, which "gives up" its counters:
// the next start reads only its file positions and alerts. A "revision" is a number that rises with
// each change to the state.
//
// Write is for one thread at a time; Discard may be called from another.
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
  // Throws UserError if another agent has the directory. If the directory cannot be created, this
  // does not throw; each Write fails until it can be.
  StateStore(std::string directory, NoticeSink notices);

  // Empty if there is no usable state. A corrupt file is renamed `state.corrupt`. Throws UserError
  // for a file that cannot be read or is in a newer format, and leaves it untouched.
  std::optional<SavedState> Load();

  // Replaces the file. If that fails, the old file's counters are given up, since they may be lower
  // than those about to be shown. Its offsets are kept.
  void Write(const SavedState& state, uint64_t revision);

  // Call it when `revision` is about to be shown but its Write has not finished. It gives up the
  // file's counters, and also those of any older revision that is still being written.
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
  // A state file with this name is used only for its offsets and alerts. Renaming a file works even
  // on a full disk.
  std::string offsets_path_;
  NoticeSink notices_;
  Descriptor lock_;
  std::atomic<bool> locked_ = false;

  std::mutex renaming_;
  uint64_t shown_ = 0;  // the latest revision passed to Discard; guarded by renaming_
  std::atomic<uint64_t> written_ = 0;  // the revision in the file, or 0
  std::atomic<bool> healthy_ = true;
  std::atomic<uint64_t> failures_ = 0;
};

}  // namespace throttlewatch
