// The decisions that counting each line once rests on. Each is an ordered list of named rules, of
// which the first that applies decides. They are pure functions: a scan gathers the facts, asks
// here, writes the rule's name to the debug log, and then acts.
#pragma once

#include <optional>
#include <string_view>

namespace throttlewatch {

template <typename Outcome>
struct Decision {
  std::string_view rule;
  Outcome outcome;
};

// 1. What has become of a file that is being followed?

struct FollowedFileFacts {
  bool is_reachable = true;      // by a pattern, by its last path, or through an open descriptor
  bool is_open = true;           // while it is, no other file can be given its inode
  bool has_changed = false;      // its size or date differs from when it was last read to its end
  bool has_live_name = true;     // it is under the name that it was written under, so not rotated
  bool has_other_bytes = false;  // what lies before its offset is not what was read from it
};

enum class Fate {
  kStillFollowed,
  kRemoved,    // the file is no longer known to exist
  kTruncated,  // the file exists, but no longer holds what was read from it
};

Decision<Fate> DecideFate(const FollowedFileFacts& facts);

// 2. A followed file was removed or truncated. If no copy of it is found, may lines have been lost?

struct LostFileFacts {
  Fate fate = Fate::kRemoved;
  bool was_read_to_its_end = false;  // as far as its size was known
  bool was_rotated = false;
  bool was_deleted = false;  // an earlier scan saw that, and the file was kept open
  bool is_container_log = false;
  bool was_confirmed = false;  // a scan has seen it on disk since the agent started
};

enum class Loss { kNone, kPossible };

Decision<Loss> DecideLoss(const LostFileFacts& facts);

// 3. What is to be done with an unknown file that does not continue a lost one?

// What is known of the file without opening it.
struct NameAndDateFacts {
  bool matched_by_glob = true;  // if not, it is a rotation that was found beside its log
  bool has_archive_name = false;
  bool is_first_scan = false;  // of its input: there is no saved position to go on from
  bool is_history = false;     // its lines were written before the agent began to follow its input
  bool is_unchanged_since_judged = false;
};

// How the file's text relates to the files that the tailer knows.
enum class Likeness {
  kUnrelated,
  kEmptyRotation,
  kCopyOfExistingFile,
  kNothingNew,  // all its lines were counted from another file, or are history
  kRewriteOfDeletedFile,
  kContinuesRetiredFile,
};

struct ContentFacts {
  int open_error = 0;
  bool is_readable_archive = false;    // gzip or zstd, whatever its name
  bool is_unreadable_archive = false;  // packed in any other way
  Likeness likeness = Likeness::kUnrelated;
};

enum class Adoption {
  kLeaveAlone,
  kReportUnreadable,
  kWaitForText,
  kWaitUntilOriginalIsGone,
  kRememberAsUnreadableArchive,
  kRememberAsHistory,
  kRememberAsCopy,
  kFollowFromDeletedFilesOffset,
  kFollowFromRetiredOffset,
  kFollowFromEnd,
  kFollowFromStart,
};

// Every scan meets the same old rotations again, so these rules come first and need no I/O. If none
// applies, the file must be opened, and DecideByContent has the answer.
std::optional<Decision<Adoption>> DecideByNameAndDate(const NameAndDateFacts& file);
Decision<Adoption> DecideByContent(const NameAndDateFacts& file, const ContentFacts& content);

}  // namespace throttlewatch
