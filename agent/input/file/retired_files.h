// Remembers files that are not followed but must not be counted again if they turn up under another
// name or in an archive. It has two lists: the positions of files that were once followed, and the
// files that were found to be copies or history. Ingest thread only. Each list holds at most
// kMaxEntries, and forgets its oldest entry first.
#pragma once

#include <deque>
#include <string_view>

#include "input/file/position.h"
#include "input/file/unknown_file.h"

namespace throttlewatch {

class RetiredFiles {
 public:
  static constexpr size_t kMaxEntries = 1024;

  RetiredFiles() = default;
  explicit RetiredFiles(const Positions& saved);
  void Export(Positions& positions) const;

  // Remembers how far a file had been read when it stopped being followed.
  void Retire(Position position);

  // Remembers a file that is not to be read, by its id, size, date and `head`.
  enum class Reason { kCopyOrUnreadable, kHistory };
  void RememberSkipped(const UnknownFile& file, std::string_view head, Reason reason);

  // Whether this very file is on one of the lists, and has not changed since. It opens nothing.
  bool HasUnchanged(const UnknownFile& file) const;

  // The next three need `file` to be open.

  // Whether all its lines were counted from another file, or are history.
  bool HoldsNothingNew(UnknownFile& file) const;

  // Whether it is a retired file, or an archive of one, that had been read beyond `offset`.
  bool WasReadBeyond(UnknownFile& file, uint64_t offset) const;

  // The retired position from which reading can go on in this file, or null.
  const Position* FindContinuedBy(UnknownFile& file) const;

  // Takes a result of FindContinuedBy off the list.
  Position Take(const Position& retired);

  // The lists have forgotten files that were last written before this time. Such a rotation may
  // have been counted, and so is treated as history.
  int64_t horizon_ns() const { return horizon_ns_; }

 private:
  void MoveHorizonPast(int64_t modified_ns);

  std::deque<Position> retired_;
  std::deque<KnownCopy> skipped_;
  int64_t horizon_ns_ = 0;
};

}  // namespace throttlewatch
