// The files being followed, and their descriptors, of which it keeps at most `max_open`. One that
// had to be closed is opened again by its path. Ingest thread only.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "input/file/followed_file.h"

namespace throttlewatch {

// Makes the sink for a file, given its input's pattern and the name to use in messages.
using SinkFactory =
    std::function<std::unique_ptr<LineSink>(const std::string& input, const std::string& name)>;

struct Entry : FollowedFile {
  using FollowedFile::FollowedFile;

  uint64_t Lag() const {
    return seen.version.size - std::min(seen.version.size, position().cursor.offset);
  }

  double next_turn = 0;  // the lowest in the queue is read next
  std::string name;      // as a pattern matched it; empty once none does
  FileInfo seen;         // at the last look
  bool queued = false;
  bool has_had_turn = false;
  bool mismatch = false;      // a read found other bytes before the offset
  bool watched = false;       // it has been seen since the agent started
  bool out_of_sight = false;  // its path no longer leads to it
  int error = 0;
};

class FileSet {
 public:
  FileSet(size_t max_open, SinkFactory sinks) : max_open_(max_open), sinks_(std::move(sinks)) {}

  // Follows a file from `position`. No other entry may have its id. `file` may be null.
  Entry& Add(Position position, const std::string& name, std::unique_ptr<LogFile> file);
  Position Remove(Entry& entry);

  Entry* Find(const FileId& id);
  Entry* FindByPath(const std::string& path);
  void SetPath(Entry& entry, const std::string& path);

  // A copy, so that entries may be added and removed on the way.
  std::vector<Entry*> All() const;

  // Null, with errno set, if the entry's path cannot be read or no longer leads to its file.
  LogFile* Open(Entry& entry);

  // The files with something to read take turns, but a log's older generation goes first.
  void Enqueue(Entry& entry);
  Entry* Dequeue();
  bool HasQueued() const { return !queue_.empty(); }

 private:
  void Attach(Entry& entry, std::unique_ptr<LogFile> file);

  size_t max_open_;
  SinkFactory sinks_;
  size_t open_ = 0;
  std::map<FileId, std::unique_ptr<Entry>> entries_;
  std::map<std::string, FileId> by_path_;
  std::deque<Entry*> queue_;
  double turn_ = 0;
};

}  // namespace throttlewatch
