#include "input/file/file_set.h"

#include <algorithm>
#include <cassert>
#include <cerrno>
#include <tuple>

#include "common/number.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {

FollowedFile& FileSet::Add(Position position, const std::string& name,
                           std::unique_ptr<LogFile> file) {
  assert(!by_id_.contains(position.id));  // two readers of one file would count its lines twice
  auto sink = sinks_(position.input, name);
  by_path_[position.path] = position.id;
  auto& followed = by_id_[position.id];
  followed = std::make_unique<FollowedFile>(std::move(position), std::move(sink));
  if (file != nullptr) Attach(*followed, std::move(file));
  return *followed;
}

Position FileSet::Remove(FollowedFile& followed) {
  assert(Find(followed.position().id) == &followed);
  if (followed.queued) std::erase(queue_, &followed);
  if (followed.file() != nullptr) --open_;
  if (FindByPath(followed.position().path) == &followed) by_path_.erase(followed.position().path);
  Position position = std::move(followed.position());
  by_id_.erase(position.id);
  return position;
}

FollowedFile* FileSet::Find(const FileId& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second.get();
}

FollowedFile* FileSet::FindByPath(const std::string& path) {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : Find(found->second);
}

void FileSet::SetPath(FollowedFile& followed, const std::string& path) {
  if (FindByPath(followed.position().path) == &followed) by_path_.erase(followed.position().path);
  followed.position().path = path;
  by_path_[path] = followed.position().id;
}

std::vector<FollowedFile*> FileSet::All() const {
  std::vector<FollowedFile*> all;
  all.reserve(by_id_.size());
  for (const auto& [id, followed] : by_id_) all.push_back(followed.get());
  return all;
}

LogFile* FileSet::OpenAt(FollowedFile& followed, const std::string& path) {
  if (followed.file() != nullptr) return followed.file();
  auto file = LogFile::Open(path);
  if (file == nullptr) return nullptr;
  if (file->Stat().id != followed.position().id) {
    errno = ENOENT;
    return nullptr;
  }
  Attach(followed, std::move(file));
  return followed.file();
}

void FileSet::Attach(FollowedFile& followed, std::unique_ptr<LogFile> file) {
  assert(followed.file() == nullptr);
  if (open_ >= max_open_) CloseQuietestFile();
  followed.SetFile(std::move(file));
  ++open_;
}

void FileSet::CloseQuietestFile() {
  // A deleted file cannot be opened again, so it is the last to be closed.
  const auto need_to_stay_open = [](const FollowedFile& followed) {
    return std::tuple(followed.last_seen.deleted, followed.last_change());
  };
  FollowedFile* quietest = nullptr;
  for (const auto& [id, followed] : by_id_) {
    if (followed->file() == nullptr) continue;
    if (quietest == nullptr || need_to_stay_open(*followed) < need_to_stay_open(*quietest)) {
      quietest = followed.get();
    }
  }
  if (quietest == nullptr) return;
  quietest->SetFile(nullptr);
  --open_;
}

void FileSet::Enqueue(FollowedFile& followed) {
  if (std::exchange(followed.queued, true)) return;
  followed.next_turn = std::max(followed.next_turn, turn_);
  queue_.push_back(&followed);
}

// The order matters when several files have a backlog, as after downtime. One refusal may be logged
// in two files, and counts once only if the first line is still remembered when the second is read.
// So the files must advance through the same period together.
FollowedFile* FileSet::Dequeue() {
  if (queue_.empty()) return nullptr;
  FollowedFile* chosen = OldestGenerationOf(EarliestByLineTime(TakeFairTurn()));
  assert(chosen->queued);
  std::erase(queue_, chosen);
  chosen->queued = false;
  chosen->has_had_turn = true;
  return chosen;
}

// Gives out turns in proportion to the backlogs: a file with half as many unread bytes is read half
// as often. That keeps files in step even if their lines have no times.
FollowedFile* FileSet::TakeFairTurn() {
  // A file with very little to read still waits no longer than this many turns of the largest.
  constexpr double kLongestWait = 64;
  FollowedFile* next = queue_.front();
  uint64_t largest_backlog = 1;
  for (FollowedFile* other : queue_) {
    if (other->next_turn < next->next_turn) next = other;
    largest_backlog = std::max(largest_backlog, other->UnreadBytes());
  }
  turn_ = next->next_turn;
  const uint64_t own_backlog = std::max<uint64_t>(next->UnreadBytes(), 1);
  next->next_turn += std::min(Real(largest_backlog) / Real(own_backlog), kLongestWait);
  return next;
}

// Where lines have times, a backlog's turn goes to the file that is furthest behind by those times.
// A file with little to read is live, and keeps its turn.
FollowedFile* FileSet::EarliestByLineTime(FollowedFile* chosen) const {
  const bool has_backlog =
      chosen->UnreadBytes() > kTurnBytes || HasArchiveSuffix(chosen->position().path);
  if (!has_backlog || chosen->reached() == kNoTime) return chosen;
  for (FollowedFile* other : queue_) {
    const bool lines_have_no_times = other->has_had_turn && other->reached() == kNoTime;
    if (!lines_have_no_times && other->reached() < chosen->reached()) chosen = other;
  }
  return chosen;
}

// The rest of a.log.1 is read before a.log, so that a log's lines are counted in their own order.
FollowedFile* FileSet::OldestGenerationOf(FollowedFile* chosen) const {
  const auto newness = [](const FollowedFile* followed) {
    return std::tuple(!followed->position().rotated(), followed->last_seen.version.modified_ns);
  };
  for (FollowedFile* other : queue_) {
    if (newness(other) < newness(chosen) && other->position().origin == chosen->position().origin) {
      chosen = other;
    }
  }
  return chosen;
}

}  // namespace throttlewatch
