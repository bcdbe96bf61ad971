// A file that the tailer follows: its reader, and what the last scan found out about it. Ingest
// thread only.
#pragma once

#include <algorithm>
#include <string>

#include "input/file/file_reader.h"

namespace throttlewatch {

struct FollowedFile : FileReader {
  // A file begins as kUnconfirmed if it comes from saved state, and otherwise in one of the next
  // two. After that, each scan works the state out afresh. A usual life goes from top to bottom.
  // The file stops being followed when a scan loses it, or when it has been quiet for its grace
  // period in one of the last two states.
  enum class State {
    // Only its position is known, as after a restart. No scan has yet found it on disk, so anything
    // may have happened to it in the meantime.
    kUnconfirmed,
    // An input's pattern matches it. This is the normal state of a live log.
    kMatched,
    // No pattern matches it, but its path is known: a.log has become a.log.1.
    kUnmatched,
    // It was deleted or moved to an unknown place, and is read through its open descriptor.
    kOpenOnly,
  };

  using FileReader::FileReader;

  bool matched_by_glob() const { return state == State::kMatched; }

  uint64_t UnreadBytes() const {
    return last_seen.version.size - std::min(last_seen.version.size, position().cursor.offset);
  }

  State state = State::kUnconfirmed;
  std::string matched_name;  // the path as the pattern gave it, which may be a link; for kMatched
  FileInfo last_seen;        // as of the last scan

  // What the last read met. The next scan acts on both.
  bool content_changed = false;  // the bytes before the offset are not those that were read
  int read_error = 0;

  // Its place in FileSet's queue of files to read.
  bool queued = false;
  bool has_had_turn = false;
  double next_turn = 0;  // the lowest is read next
};

}  // namespace throttlewatch
