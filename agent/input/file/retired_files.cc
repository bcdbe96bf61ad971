#include "input/file/retired_files.h"

#include <algorithm>
#include <cassert>

#include "common/hash.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {

RetiredFiles::RetiredFiles(const Positions& saved)
    : retired_(saved.retired.begin(), saved.retired.end()),
      skipped_(saved.copies.begin(), saved.copies.end()),
      horizon_ns_(saved.horizon_ns) {}

void RetiredFiles::Export(Positions& positions) const {
  positions.retired.assign(retired_.begin(), retired_.end());
  positions.copies.assign(skipped_.begin(), skipped_.end());
  positions.horizon_ns = horizon_ns_;
}

void RetiredFiles::Retire(Position position) {
  if (position.cursor.offset == 0) return;  // nothing of it was counted
  retired_.push_back(std::move(position));
  if (retired_.size() <= kMaxEntries) return;
  MoveHorizonPast(retired_.front().read_modified_ns);
  retired_.pop_front();
}

void RetiredFiles::RememberSkipped(const UnknownFile& file, std::string_view head, Reason reason) {
  const KnownCopy skipped{file.info.id, file.info.version, head.size(), Hash(head),
                          reason == Reason::kHistory};
  std::erase_if(skipped_, [&](const KnownCopy& known) {
    return known.id == skipped.id && known.head_hash == skipped.head_hash;
  });
  skipped_.push_back(skipped);
  if (skipped_.size() <= kMaxEntries) return;
  MoveHorizonPast(skipped_.front().version.modified_ns);
  skipped_.pop_front();
}

// A file that is dated in the future must not turn all the rotations to come into history.
void RetiredFiles::MoveHorizonPast(int64_t modified_ns) {
  horizon_ns_ = std::max(horizon_ns_, std::min(modified_ns, FileClockNs()) + 1);
}

bool RetiredFiles::HasUnchanged(const UnknownFile& file) const {
  const auto is_same = [&](const auto& known) {
    return known.id == file.info.id && known.version == file.info.version;
  };
  // A retired file that a pattern matches again must be followed again, even if it is unchanged.
  return std::ranges::any_of(skipped_, is_same) ||
         (!file.matched_by_glob() && std::ranges::any_of(retired_, is_same));
}

bool RetiredFiles::HoldsNothingNew(UnknownFile& file) const {
  const std::string_view head = file.Head();
  const uint64_t head_hash = Hash(head);
  // Either it begins with the same text as a file of history, or it is that file and has grown.
  const auto is_known_history = [&](const KnownCopy& known) {
    return known.history && (known.head_hash == head_hash ||
                             (known.id == file.info.id &&
                              Hash(head.substr(0, known.head_bytes)) == known.head_hash));
  };
  // gzip gives an archive the date of its original. If that original was read to its end, the date
  // and the first lines are proof enough, and a large archive need not be unpacked.
  const auto is_archive_of = [&](const Position& position) {
    return position.version.modified_ns == file.info.version.modified_ns &&
           position.version.size == position.cursor.offset && position.version.size > kHeadBytes &&
           BeginsLike(position, head);
  };
  return std::ranges::any_of(skipped_, is_known_history) ||
         std::ranges::any_of(retired_, [&](const Position& position) {
           return is_archive_of(position) || file.IsEarlierCopyOf(position);
         });
}

bool RetiredFiles::WasReadBeyond(UnknownFile& file, uint64_t offset) const {
  return std::ranges::any_of(retired_, [&](const Position& position) {
    return position.cursor.offset > offset &&
           (position.id == file.info.id || HasArchiveSuffix(file.path)) &&
           BeginsLike(position, file.Head()) && Fits(position, *file.Open());
  });
}

// Several positions may fit, because one that is only past a banner fits every generation of its
// log. The one with the highest offset has matched the most bytes, and so is the right one.
const Position* RetiredFiles::FindContinuedBy(UnknownFile& file) const {
  const Position* best = nullptr;
  for (const Position& position : retired_) {
    if (best != nullptr && position.cursor.offset <= best->cursor.offset) continue;
    const bool is_related = position.id == file.info.id ||
                            (file.MayBeCopy() && AreOneLog(position.origin, file.origin));
    if (is_related && BeginsLike(position, file.Head()) && Fits(position, *file.Open())) {
      best = &position;
    }
  }
  return best;
}

Position RetiredFiles::Take(const Position& retired) {
  const auto place = std::find_if(retired_.begin(), retired_.end(),
                                  [&](const Position& position) { return &position == &retired; });
  assert(place != retired_.end());
  Position position = std::move(*place);
  retired_.erase(place);
  return position;
}

}  // namespace throttlewatch
