#include "input/file/file_set.h"

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "input/file/rotated_name.h"

namespace throttlewatch {

Entry& FileSet::Add(Position position, const std::string& name, std::unique_ptr<LogFile> file) {
  auto sink = sinks_(position.input, name.empty() ? position.path : name);
  by_path_[position.path] = position.id;
  auto& entry = entries_[position.id];
  entry = std::make_unique<Entry>(std::move(position), std::move(sink));
  entry->name = name;
  if (file != nullptr) Attach(*entry, std::move(file));
  return *entry;
}

Position FileSet::Remove(Entry& entry) {
  if (entry.queued) std::erase(queue_, &entry);
  if (entry.file() != nullptr) --open_;
  if (FindByPath(entry.position().path) == &entry) by_path_.erase(entry.position().path);
  Position position = std::move(entry.position());
  entries_.erase(position.id);
  return position;
}

Entry* FileSet::Find(const FileId& id) {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : found->second.get();
}

Entry* FileSet::FindByPath(const std::string& path) {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : Find(found->second);
}

void FileSet::SetPath(Entry& entry, const std::string& path) {
  if (FindByPath(entry.position().path) == &entry) by_path_.erase(entry.position().path);
  entry.position().path = path;
  by_path_[path] = entry.position().id;
}

std::vector<Entry*> FileSet::All() const {
  std::vector<Entry*> all;
  all.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) all.push_back(entry.get());
  return all;
}

LogFile* FileSet::Open(Entry& entry) {
  if (entry.file() != nullptr) return entry.file();
  auto file = LogFile::Open(entry.position().path);
  if (file == nullptr) return nullptr;
  if (file->Stat().id != entry.position().id) {
    errno = ENOENT;
    return nullptr;
  }
  Attach(entry, std::move(file));
  return entry.file();
}

void FileSet::Attach(Entry& entry, std::unique_ptr<LogFile> file) {
  if (open_ >= max_open_) {
    // A deleted file cannot be opened again, so it is the last to be closed.
    const auto worth = [](const Entry& of) {
      return std::tuple(of.seen.deleted, of.last_change());
    };
    Entry* quietest = nullptr;
    for (const auto& [id, other] : entries_) {
      if (other->file() != nullptr && (quietest == nullptr || worth(*other) < worth(*quietest))) {
        quietest = other.get();
      }
    }
    if (quietest != nullptr) {
      quietest->SetFile(nullptr);
      --open_;
    }
  }
  entry.SetFile(std::move(file));
  ++open_;
}

void FileSet::Enqueue(Entry& entry) {
  if (std::exchange(entry.queued, true)) return;
  entry.next_turn = std::max(entry.next_turn, turn_);
  queue_.push_back(&entry);
}

// Backlogs are read in the order of their lines' own times, or if they have none, in proportion to
// their size. Two logs of one period then keep step, and a refusal's line in one is still
// remembered when its other half comes up in the other.
Entry* FileSet::Dequeue() {
  constexpr double kLongestWait = 64;  // in turns of the largest backlog
  if (queue_.empty()) return nullptr;
  auto next = queue_.begin();
  uint64_t largest = 1;
  for (auto other = queue_.begin(); other != queue_.end(); ++other) {
    if ((*other)->next_turn < (*next)->next_turn) next = other;
    largest = std::max(largest, (*other)->Lag());
  }
  turn_ = (*next)->next_turn;
  (*next)->next_turn += std::min(
      static_cast<double>(largest) / static_cast<double>(std::max<uint64_t>((*next)->Lag(), 1)),
      kLongestWait);

  // A file with little to read is live, and does not wait for the others.
  if ((*next)->reached() != kNoTime &&
      ((*next)->Lag() > kTurnBytes || HasArchiveSuffix((*next)->position().path))) {
    for (auto other = queue_.begin(); other != queue_.end(); ++other) {
      const bool is_unread = !(*other)->has_had_turn;
      if ((is_unread || (*other)->reached() != kNoTime) && (*other)->reached() < (*next)->reached())
        next = other;
    }
  }

  // A log's turn goes to its oldest generation.
  const auto age = [](const Entry* entry) {
    return std::tuple(!entry->position().rotated(), entry->seen.version.modified_ns);
  };
  for (auto other = queue_.begin(); other != queue_.end(); ++other) {
    if (age(*other) < age(*next) && (*other)->position().origin == (*next)->position().origin)
      next = other;
  }
  Entry* entry = *next;
  queue_.erase(next);
  entry->queued = false;
  entry->has_had_turn = true;
  return entry;
}

}  // namespace throttlewatch
