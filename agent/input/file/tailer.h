// Follows files and globs through rotation and restarts, counting each line once. It has no timer
// and no thread: its owner says when to look and when to read. Ingest thread only.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "input/file/scan.h"
#include "input/status.h"

namespace throttlewatch {

class Tailer {
 public:
  Tailer(TailerOptions options, const Positions& saved, SinkFactory sinks, NoticeSink notices);

  // Changes the inputs and graces. Files that are still wanted keep their positions.
  void SetOptions(TailerOptions options);

  // Looks at the file system, and queues what has changed.
  void Poll(Time now);

  // Queues the file at `path`, if it is followed.
  void Wake(const std::string& path);

  // Reads one turn of one file.
  void Turn(Time now);

  bool HasBacklog() const { return followed_.files.HasQueued(); }

  // Whether a read met something that only Poll can sort out.
  bool wants_poll() const { return wants_poll_; }

  // Whether only a change on disk could give Poll anything to do. Otherwise time alone may.
  bool is_settled() const { return is_settled_; }

  // Where changes would be of interest.
  std::set<std::string> Folders() const;

  Positions Save() const;
  std::vector<InputStatus> Status() const;
  // It names the input in hand from the start of SetOptions, Poll, Turn or Folders. The owner ends
  // it.
  const std::shared_ptr<Activity>& activity() const { return followed_.activity; }

  // The count is of all the inputs' gaps, since it is saved with the positions.
  uint64_t gaps() const { return followed_.gaps; }
  void CountGap() { ++followed_.gaps; }

  // Rises whenever Save would give something new.
  uint64_t revision() const { return followed_.revision; }

 private:
  void DropUnwanted();

  TailerOptions options_;
  NoticeSink notices_;
  Followed followed_;
  ReadBuffer buffer_;
  ScanReport last_scan_;
  std::set<std::string> announced_;  // inputs
  bool wants_poll_ = false;
  bool is_settled_ = false;
};

}  // namespace throttlewatch
