// One look at the file system: matches what is there to what is followed, and decides what each
// unknown file is. The inode nominates and the content confirms, so renames, copies, reused inodes
// and archives all come down to one question: does this file go on from a known position?
//
// What stays lost: lines written between logrotate's copy and its truncation that had not been
// read, and generations that were deleted, or moved to another folder, while the agent was down.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/notice.h"
#include "input/activity.h"
#include "input/file/file_set.h"
#include "input/file/ledger.h"

namespace throttlewatch {

struct TailerOptions {
  std::vector<std::string> patterns;                         // absolute
  std::map<std::string, std::vector<std::string>> excludes;  // by pattern
  bool from_start = false;
  size_t max_line_bytes = size_t{1} << 20;
  size_t max_open_files = 900;
  Duration deleted_grace = std::chrono::seconds(5);
  // A writer that was never told to reopen its log goes on writing to the renamed one.
  Duration renamed_grace = std::chrono::hours(24);
  std::function<int64_t()> file_clock_ns = FileClockNs;

  const std::vector<std::string>& ExcludesOf(const std::string& pattern) const;
};

// What lasts from one scan to the next.
struct Followed {
  // A log whose siblings are searched for generations that were not seen under its own name.
  struct Search {
    std::string input;
    Time until = kNoTime;  // set by the first search
  };

  FileSet files;
  Ledger ledger;
  std::map<std::string, int64_t> since_ns;  // by input
  std::map<std::string, Search> searches;   // by origin
  // By origin, for one scan: logs that another pattern followed before the inputs changed.
  std::map<std::string, int64_t> inherited_since_ns;
  uint64_t gaps = 0;
  uint64_t revision = 0;
  std::shared_ptr<Activity> activity = std::make_shared<Activity>();
};

struct ScanReport {
  struct Problem {
    std::string input;
    std::string message;
    bool is_error = true;  // a file that is not there yet is only waited for

    auto operator<=>(const Problem&) const = default;
  };

  std::set<Problem> problems;
  std::set<std::string> undecided;  // empty files, which may be new logs or the start of a copy
  std::vector<Entry*> finished;     // gone, and quiet for their grace
};

ScanReport Scan(const TailerOptions& options, Followed& followed, const NoticeSink& notices,
                Time now);

}  // namespace throttlewatch
