// Remembers logs that are no longer followed, so that none is counted again under another name or
// gzipped. Ingest thread only; it holds at most kMaxEntries of each kind.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "input/file/position.h"

namespace throttlewatch {

// A file that is not followed, while it is being decided what it is.
class Stranger {
 public:
  // Opens the file if need be. Null, with errno set, if it cannot be read or was just replaced.
  LogFile* Open();
  std::unique_ptr<LogFile> Release() {
    head_.reset();
    return std::move(file_);
  }

  // Its first kHeadBytes. It must have been opened.
  const std::string& Head();

  // Whether it is a rotation or an archive, and so may hold lines that another file has too.
  bool MayBeCopy() const;

  std::string path;  // with links resolved
  std::string name;  // as a pattern matched it; empty if it was only found beside a log
  std::string input;
  std::string origin;  // the log that it is a rotation of, or its own path
  FileInfo info;
  bool only_if_it_fits = false;  // its name is no rotation's, so it is never a new generation
  bool claimed = false;

 private:
  std::unique_ptr<LogFile> file_;
  std::optional<std::string> head_;
};

class Ledger {
 public:
  static constexpr size_t kMaxEntries = 1024;

  Ledger() = default;
  explicit Ledger(const Positions& saved);
  void Export(Positions& positions) const;

  void Retire(Position position);
  void AddCopy(const Stranger& stranger, std::string_view head, bool history);

  // Whether this very file was dealt with, and has not changed since.
  bool IsSettled(const Stranger& stranger) const;

  // Whether everything in the file was counted from another, or is history. It must be open.
  bool IsCopy(Stranger& stranger) const;

  // Whether it is a retired file, or the archive of one, that was read beyond `offset`.
  bool WasReadBeyond(Stranger& stranger, uint64_t offset) const;

  // Takes out the retired position that the file goes on from. It must be open.
  std::optional<Position> Resume(Stranger& stranger);

  int64_t horizon_ns() const { return horizon_ns_; }

 private:
  std::deque<Position> retired_;
  std::deque<KnownCopy> copies_;
  int64_t horizon_ns_ = 0;
};

// Whether `stranger` was copied from the position's file before its last lines were read, as
// copytruncate's copy is when a line slips in before the truncation. It must be open.
bool IsEarlierCopy(Stranger& stranger, const Position& position);

}  // namespace throttlewatch
