#include "input/file/identity_rules.h"

#include <cerrno>

namespace throttlewatch {

Decision<Fate> DecideFate(const FollowedFileFacts& facts) {
  if (!facts.is_reachable) return {"gone", Fate::kRemoved};

  // While the file was closed, it may have been deleted and its inode given to a copy of another
  // generation, which can begin with the same banner. So it is treated as lost, and recovery.cc
  // finds it again, with stricter checks, if it is the same file after all.
  if (!facts.is_open && facts.has_changed && !facts.has_live_name) {
    return {"rotation that changed while it was closed", Fate::kRemoved};
  }

  if (facts.has_other_bytes) return {"truncated or overwritten", Fate::kTruncated};
  return {"same file", Fate::kStillFollowed};
}

Decision<Loss> DecideLoss(const LostFileFacts& facts) {
  if (!facts.was_read_to_its_end) return {"had unread bytes", Loss::kPossible};

  // Writers move on from a file that has been rotated or deleted.
  if (facts.was_rotated) return {"rotated and read to its end", Loss::kNone};
  if (facts.was_deleted) return {"deleted and read to its end", Loss::kNone};

  // Containers come and go all the time, and most fall silent long before they are removed. To
  // report each one would make the warning useless.
  if (facts.fate == Fate::kRemoved && facts.is_container_log) {
    return {"removed with its container", Loss::kNone};
  }

  if (facts.fate == Fate::kTruncated && facts.was_confirmed) {
    return {"truncated after it was read to its end", Loss::kNone};
  }

  // For example, the agent was down, and the log grew and was then deleted.
  return {"live log that may have grown unseen", Loss::kPossible};
}

std::optional<Decision<Adoption>> DecideByNameAndDate(const NameAndDateFacts& file) {
  using enum Adoption;
  if (file.is_history && file.has_archive_name) return {{"old archive", kLeaveAlone}};

  // An old rotation that is not packed is left alone too, except in the first scan. Then it is
  // opened, so that its text is remembered. That is needed because gzip may later give it a new
  // date, after which only its text would show it to be old.
  if (file.is_history && !file.matched_by_glob && !file.is_first_scan) {
    return {{"old rotation", kLeaveAlone}};
  }

  if (file.is_unchanged_since_judged) return {{"unchanged since it was judged", kLeaveAlone}};
  return std::nullopt;
}

Decision<Adoption> DecideByContent(const NameAndDateFacts& file, const ContentFacts& content) {
  using enum Adoption;
  if (content.open_error == ENOENT) return {"gone during the scan", kLeaveAlone};
  if (content.open_error != 0) {
    // Nobody asked for this file, and it would not have been read anyway.
    if (file.is_history && !file.matched_by_glob) return {"unreadable old rotation", kLeaveAlone};
    return {"unreadable", kReportUnreadable};
  }
  if (content.is_unreadable_archive) {
    return {"unsupported archive", kRememberAsUnreadableArchive};
  }

  // It may become a copy that is about to be written, or a new log with a date in its name.
  if (content.likeness == Likeness::kEmptyRotation) return {"empty rotation", kWaitForText};

  // This is copytruncate before the truncation, or gzip before it removes its input. Once the
  // original is gone, the copy may be the only place where the unread lines are.
  if (content.likeness == Likeness::kCopyOfExistingFile) {
    return {"copy of a file that is still there", kWaitUntilOriginalIsGone};
  }

  // This leaves out a plain file that a pattern matches, because it may be a live log with a date
  // in its name. The rule "existing lines are history" below follows that one from its end.
  if (file.is_history && (!file.matched_by_glob || content.is_readable_archive)) {
    return {"rotation from before the agent started", kRememberAsHistory};
  }

  if (content.likeness == Likeness::kNothingNew) return {"already counted", kRememberAsCopy};

  // An editor or rsync writes a new file with all the old one's lines, and renames it into place.
  if (content.likeness == Likeness::kRewriteOfDeletedFile) {
    return {"rewritten in place", kFollowFromDeletedFilesOffset};
  }
  if (content.likeness == Likeness::kContinuesRetiredFile) {
    return {"continues a retired file", kFollowFromRetiredOffset};
  }

  if (file.is_history) return {"existing lines are history", kFollowFromEnd};
  return {"new log", kFollowFromStart};
}

}  // namespace throttlewatch
