// The tailer's options, and everything that it remembers from one scan of the file system to the
// next. Ingest thread only.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "input/activity.h"
#include "input/file/file_set.h"
#include "input/file/retired_files.h"

namespace throttlewatch {

struct TailerOptions {
  const std::vector<std::string>& ExcludesOf(const std::string& pattern) const {
    static const std::vector<std::string> kNone;
    const auto found = excludes.find(pattern);
    return found != excludes.end() ? found->second : kNone;
  }

  std::vector<std::string> patterns;                         // absolute paths or globs
  std::map<std::string, std::vector<std::string>> excludes;  // by pattern
  bool from_start = false;
  size_t max_line_bytes = size_t{1} << 20;
  size_t max_open_files = 900;
  // How long a deleted file must be quiet before it is closed.
  Duration deleted_grace = std::chrono::seconds(5);
  // The same for a file that was renamed out of the glob. This is long, because a writer that was
  // never told to reopen its log goes on writing to the renamed file.
  Duration renamed_grace = std::chrono::hours(24);
  std::function<int64_t()> file_clock_ns = FileClockNs;
};

// A request to list a log's folder in the coming scans. A glob such as *.log does not match
// a.log.1, so this is the only way to find the log's rotations.
struct FolderSearch {
  std::string input;
  Time until = kNoTime;  // set when the folder is first listed
};

struct TailerState {
  // Asks for a search of the folder of this position's log.
  void SearchBeside(const Position& position) {
    searches[position.origin] = {position.input};
    ++revision;
  }

  FileSet files;
  RetiredFiles retired;
  std::map<std::string, FolderSearch> searches;  // by origin

  // When each input was first followed. A file that was last written before that is history.
  std::map<std::string, int64_t> followed_since_ns;
  // The same by origin, for logs that a reload has just moved from one input to another. It is
  // cleared after one scan.
  std::map<std::string, int64_t> inherited_since_ns;

  // The rule that the last scan applied to each unknown file, so that it is logged only once.
  std::map<FileId, std::string_view> last_adoption_rules;

  uint64_t gaps = 0;      // how often lines may have been lost
  uint64_t revision = 0;  // rises whenever there is something new to save
  std::shared_ptr<Activity> activity = std::make_shared<Activity>();
};

}  // namespace throttlewatch
