// Makes a line of each journal entry, as `journalctl -o json` would, but with only the fields that
// the decoder reads. It leaves out other units' entries, and joins the parts into which Docker,
// Podman or journald has cut a long message. One thread; it holds at most 64 unfinished messages.
#pragma once

#include <list>
#include <string>

#include "common/line_sink.h"
#include "input/journal/journal.h"
#include "input/journal_position.h"

namespace throttlewatch {

class EntryLines {
 public:
  // `sink` must outlive it.
  EntryLines(const JournalSelection& selection, size_t max_line_bytes, LineSink& sink);

  // Gives the sink the journal's current entry, unless it is left out or unfinished.
  void Take(Journal& journal);

  // Gives the sink the unfinished messages as they are.
  void Finish();

  // The cursor of the oldest part that is held, or empty.
  std::string unfinished_cursor() const { return held_.empty() ? "" : held_.front().cursor; }

 private:
  struct Entry {
    uint64_t microseconds = 0;
    std::string container;
    std::string unit;
    std::string user_unit;
    std::string identifier;
    std::string message;
  };

  struct Unfinished {
    std::string stream;
    std::string cursor;
    Entry entry;
  };

  bool IsWanted(Journal& journal) const;
  bool JoinParts(Journal& journal);
  void Write(const Entry& entry);

  std::vector<std::string> units_;
  std::string own_pid_;  // empty if the journal is not this host's
  size_t max_line_bytes_;
  LineSink& sink_;
  LinePlace place_;
  Entry entry_;
  std::string line_;
  std::list<Unfinished> held_;
};

}  // namespace throttlewatch
