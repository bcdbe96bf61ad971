// Holds the followed files, decides which is read next, and keeps at most `max_open` of them open.
// A file that had to be closed is opened again by its path. Ingest thread only.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "input/file/followed_file.h"

namespace throttlewatch {

// Makes the sink for a file, given its input's pattern and the name to use in messages.
using SinkFactory =
    std::function<std::unique_ptr<LineSink>(const std::string& input, const std::string& name)>;

// The name to give FileSet::Add for a file that no pattern is known to match. `live_name` is how a
// pattern matches the live file of the same log, or empty. It is used only if it is a link.
inline const std::string& LinkOrOwnPath(const Position& position, const std::string& live_name) {
  return live_name.empty() || live_name == position.origin ? position.path : live_name;
}

class FileSet {
 public:
  FileSet(size_t max_open, SinkFactory sinks) : max_open_(max_open), sinks_(std::move(sinks)) {}

  // Follows an open file from `position`. `name` is the path that messages show, and that names the
  // service of lines with none. For a log that is followed through a link it is the link, so that
  // all its generations get the same service. No other followed file may have the same id.
  FollowedFile& Add(Position position, const std::string& name, std::unique_ptr<LogFile> file);

  // Follows a position whose file the next scan has to find.
  FollowedFile& AddUnconfirmed(const Position& position, const std::string& name) {
    return Add(position, name, nullptr);
  }

  // Destroys `followed`, and returns where reading it had got to.
  Position Remove(FollowedFile& followed);

  FollowedFile* Find(const FileId& id) const;
  FollowedFile* FindByPath(const std::string& path);
  void SetPath(FollowedFile& followed, const std::string& path);

  // Returns a copy of the list, so that files may be added and removed while it is gone through.
  std::vector<FollowedFile*> All() const;

  // Opens the file, unless it is open. Null, with errno set, if the path cannot be read or no
  // longer leads to this file.
  LogFile* Open(FollowedFile& followed) { return OpenAt(followed, followed.position().path); }
  LogFile* OpenAt(FollowedFile& followed, const std::string& path);

  // The files that have something to read wait in a queue. Each is read for one turn at a time.
  void Enqueue(FollowedFile& followed);
  FollowedFile* Dequeue();
  bool HasQueued() const { return !queue_.empty(); }

 private:
  void Attach(FollowedFile& followed, std::unique_ptr<LogFile> file);
  void CloseQuietestFile();
  FollowedFile* TakeFairTurn();
  FollowedFile* EarliestByLineTime(FollowedFile* chosen) const;
  FollowedFile* OldestGenerationOf(FollowedFile* chosen) const;

  size_t max_open_;
  SinkFactory sinks_;
  size_t open_ = 0;
  std::map<FileId, std::unique_ptr<FollowedFile>> by_id_;
  std::map<std::string, FileId> by_path_;
  std::deque<FollowedFile*> queue_;
  double turn_ = 0;  // the `next_turn` of the file that was last chosen
};

}  // namespace throttlewatch
