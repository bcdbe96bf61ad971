// Follows files and globs through rotation and restarts, counting each line once. It has no timer
// and no thread: its owner says when to scan and when to read, so tests control both. Ingest thread
// only.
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

  // Scans the file system, and queues the files that have changed.
  void Poll(Time now);

  // Queues the file at `path`, if it is followed.
  void Wake(const std::string& path);

  // Reads up to kTurnBytes of the next file in the queue.
  void Turn(Time now);

  bool HasBacklog() const { return state_.files.HasQueued(); }

  // Whether a read met something that only Poll can sort out.
  bool wants_poll() const { return wants_poll_; }

  // Whether Poll has nothing to do until something changes on disk. If not, a timeout or a grace
  // period is running, and Poll must be called regularly.
  bool is_settled() const { return is_settled_; }

  // The folders to watch for changes.
  std::set<std::string> Folders() const;

  Positions Save() const;
  std::vector<InputStatus> Status() const;
  // Says which input is being worked on, in case that work hangs. SetOptions, Poll, Turn and
  // Folders set it, and the owner must call End on it when they have returned.
  const std::shared_ptr<Activity>& activity() const { return state_.activity; }

  // How often lines may have been lost. The journal's gaps are counted here too, because the count
  // is saved with the positions.
  uint64_t gaps() const { return state_.gaps; }
  void CountGap() { ++state_.gaps; }

  // Rises whenever Save would give something new.
  uint64_t revision() const { return state_.revision; }

 private:
  struct Match {
    const std::string* pattern;
    std::string name;  // as the pattern gave it, which may be a link
  };
  using MatchesByRealPath = std::map<std::string, Match>;

  MatchesByRealPath ExpandPatterns() const;
  void AddUnconfirmed(const Position& position, const MatchesByRealPath& matches);
  void DropUnwanted(const MatchesByRealPath& matches);
  void WarnOfNewProblems(const ScanResult& result);
  void AnnounceInputs();

  TailerOptions options_;
  NoticeSink notices_;
  TailerState state_;
  ReadBuffer buffer_;
  ScanResult last_scan_;
  std::set<std::string> announced_;  // the inputs whose start has been logged
  bool wants_poll_ = false;
  bool is_settled_ = false;
};

}  // namespace throttlewatch
