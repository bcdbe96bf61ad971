// A file that a scan has found and that is not being followed. It exists only during that scan,
// while the scan works out what the file is. Ingest thread only.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "input/file/position.h"

namespace throttlewatch {

class UnknownFile {
 public:
  enum class FoundBy {
    kGlob,          // an input's pattern matches it
    kRotationName,  // it lies beside a log, and is named like a rotation of it: a.log.1
    // It lies beside a log that was just lost, and has that log's inode or a name that begins like
    // it. It may continue the lost log, but is never followed as a new one.
    kLostLogNearby,
  };

  bool matched_by_glob() const { return found_by == FoundBy::kGlob; }

  // Whether it is named as an archive, or as a rotation of a known log. Only such a file can hold
  // lines that are in another file too. Two live files are two logs, even if their bytes are the
  // same.
  bool MayBeCopy() const;

  // Opens the file, unless it is open. Null, with errno set, if it cannot be read, or if another
  // file has taken its path since the scan saw it.
  LogFile* Open();

  // Hands over the open file. If the caller drops the result, that closes it.
  std::unique_ptr<LogFile> Release();

  // The first kHeadBytes of its text. It must be open.
  const std::string& Head();

  // Whether it is a copy of `position`'s file that ends before the position's offset, so that all
  // its lines have been counted. Logrotate's copytruncate leaves such a copy if a line is written
  // and read between the copying and the truncation. It must be open.
  bool IsEarlierCopyOf(const Position& position);

  FoundBy found_by = FoundBy::kGlob;
  std::string path;          // with links resolved
  std::string matched_name;  // the path as the pattern gave it; for kGlob
  std::string input;         // empty for kLostLogNearby
  std::string origin;        // the live log that it is a rotation of, or else its own path
  FileInfo info;
  bool adopted = false;  // this scan has begun to follow it

 private:
  std::unique_ptr<LogFile> file_;
  std::optional<std::string> head_;
};

}  // namespace throttlewatch
