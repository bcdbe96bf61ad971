#include "input/file/ledger.h"

#include <algorithm>
#include <cerrno>

#include "common/hash.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {

LogFile* Stranger::Open() {
  if (file_ == nullptr) file_ = LogFile::Open(path);
  if (file_ != nullptr && file_->Stat().id != info.id) {
    file_.reset();
    errno = ENOENT;
  }
  return file_.get();
}

const std::string& Stranger::Head() {
  if (!head_) head_ = file_->Head(kHeadBytes);
  return *head_;
}

bool Stranger::MayBeCopy() const { return origin != path || HasArchiveSuffix(path); }

bool IsEarlierCopy(Stranger& stranger, const Position& position) {
  // An archive may have the date on which it was packed.
  const bool is_earlier = stranger.info.version.modified_ns <= position.read_modified_ns ||
                          HasArchiveSuffix(stranger.path);
  return position.cursor.offset > 0 && is_earlier && stranger.MayBeCopy() &&
         BeginsLike(position, stranger.Head()) && AreOneLog(stranger.origin, position.origin) &&
         stranger.Open()->ReadAt(position.cursor.offset - 1, 1).empty();
}

Ledger::Ledger(const Positions& saved)
    : retired_(saved.retired.begin(), saved.retired.end()),
      copies_(saved.copies.begin(), saved.copies.end()),
      horizon_ns_(saved.horizon_ns) {}

void Ledger::Export(Positions& positions) const {
  positions.retired.assign(retired_.begin(), retired_.end());
  positions.copies.assign(copies_.begin(), copies_.end());
  positions.horizon_ns = horizon_ns_;
}

void Ledger::Retire(Position position) {
  if (position.cursor.offset == 0) return;
  retired_.push_back(std::move(position));
  if (retired_.size() <= kMaxEntries) return;
  horizon_ns_ =
      std::max(horizon_ns_, std::min(retired_.front().read_modified_ns, FileClockNs()) + 1);
  retired_.pop_front();
}

void Ledger::AddCopy(const Stranger& stranger, std::string_view head, bool history) {
  const KnownCopy copy{stranger.info.id, stranger.info.version, head.size(), Hash(head), history};
  std::erase_if(copies_, [&](const KnownCopy& known) {
    return known.id == copy.id && known.head_hash == copy.head_hash;
  });
  copies_.push_back(copy);
  if (copies_.size() <= kMaxEntries) return;
  horizon_ns_ =
      std::max(horizon_ns_, std::min(copies_.front().version.modified_ns, FileClockNs()) + 1);
  copies_.pop_front();
}

bool Ledger::IsSettled(const Stranger& stranger) const {
  const auto same = [&](const auto& known) {
    return known.id == stranger.info.id && known.version == stranger.info.version;
  };
  return std::any_of(copies_.begin(), copies_.end(), same) ||
         (stranger.name.empty() && std::any_of(retired_.begin(), retired_.end(), same));
}

bool Ledger::IsCopy(Stranger& stranger) const {
  const std::string_view head = stranger.Head();
  const uint64_t head_hash = Hash(head);
  const auto is_history = [&](const KnownCopy& known) {
    return known.history && (known.head_hash == head_hash ||
                             (known.id == stranger.info.id &&
                              Hash(head.substr(0, known.head_bytes)) == known.head_hash));
  };
  // gzip keeps a file's time, which spares inflating all of it to see that it holds nothing new.
  const auto archived = [&](const Position& position) {
    return position.version.modified_ns == stranger.info.version.modified_ns &&
           position.version.size == position.cursor.offset && position.version.size > kHeadBytes &&
           BeginsLike(position, head);
  };
  return std::any_of(copies_.begin(), copies_.end(), is_history) ||
         std::any_of(retired_.begin(), retired_.end(), [&](const Position& position) {
           return archived(position) || IsEarlierCopy(stranger, position);
         });
}

bool Ledger::WasReadBeyond(Stranger& stranger, uint64_t offset) const {
  return std::any_of(retired_.begin(), retired_.end(), [&](const Position& position) {
    return position.cursor.offset > offset &&
           (position.id == stranger.info.id || HasArchiveSuffix(stranger.path)) &&
           BeginsLike(position, stranger.Head()) && Fits(position, *stranger.Open());
  });
}

std::optional<Position> Ledger::Resume(Stranger& stranger) {
  // The furthest one, because a log that was only a banner fits all that came after it.
  auto best = retired_.end();
  for (auto at = retired_.begin(); at != retired_.end(); ++at) {
    if (best != retired_.end() && at->cursor.offset <= best->cursor.offset) continue;
    const bool related = at->id == stranger.info.id ||
                         (stranger.MayBeCopy() && AreOneLog(at->origin, stranger.origin));
    if (related && BeginsLike(*at, stranger.Head()) && Fits(*at, *stranger.Open())) best = at;
  }
  if (best == retired_.end()) return std::nullopt;
  Position position = std::move(*best);
  retired_.erase(best);
  return position;
}

}  // namespace throttlewatch
