// One scan of the file system. It brings the set of followed files up to date, in five steps:
//
//   1. Expand the inputs' patterns (scan.cc).
//   2. Find out what has become of each followed file (locate.cc). One that was removed or
//      truncated is "lost", and only its position is kept.
//   3. List the folders of logs that have just changed, to find rotations that no pattern matches
//      (folder_search.cc). These, and the matches that are not followed, are the "unknown files".
//   4. For each lost position, look for the unknown file that continues it (recovery.cc).
//   5. Decide what each remaining unknown file is: a copy, history or a new log (adoption.cc).
//
// Inodes are reused, and copies and archives have new ones. So an inode only suggests which file to
// try, and the file's content decides; see Position. Ingest thread only.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/notice.h"
#include "input/file/tailer_state.h"

namespace throttlewatch {

// What a scan leaves for the tailer to do or to show.
struct ScanResult {
  struct Problem {
    std::string input;
    std::string message;
    bool is_error = true;  // false for a file that is not there yet, which is only waited for

    auto operator<=>(const Problem&) const = default;
  };

  std::set<Problem> problems;
  std::set<std::string> new_inputs;  // those that were scanned for the first time
  // The paths of empty rotations. When one is written to, another scan is needed.
  std::set<std::string> awaiting_text;
  // Files that no pattern matches and that have been quiet for their grace period.
  std::vector<FollowedFile*> finished;
};

ScanResult Scan(const TailerOptions& options, TailerState& state, const NoticeSink& notices,
                Time now);

}  // namespace throttlewatch
