// Follows a journal from a saved cursor, so that each entry counts once through restarts and the
// journal's rotation. It has no timer: its owner says when to read. Ingest thread only.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "input/journal/entry_lines.h"

namespace throttlewatch {

class JournalFollower {
 public:
  struct Options {
    JournalSelection selection;
    bool from_start = false;  // if there is no saved position
    size_t max_line_bytes = 0;
  };

  // `on_gap` is called when entries were removed before they were read.
  JournalFollower(Options options, const std::optional<JournalPosition>& saved,
                  std::unique_ptr<LineSink> sink, std::function<void()> on_gap);

  // Reads a limited number of entries, and returns whether there may be more. Throws UserError.
  bool Turn();

  const JournalSelection& selection() const { return options_.selection; }

  // False if it is to start at the journal's end, and has not been able to open the journal yet.
  bool has_position() const { return !starts_at_end_; }
  const JournalPosition& position() const { return position_; }

  // Rises whenever the position moves.
  uint64_t revision() const { return revision_; }

 private:
  void Open();
  void ReadUnfinishedPartsAgain();
  bool NextAfterCursor();

  Options options_;
  std::unique_ptr<LineSink> sink_;
  std::function<void()> on_gap_;
  EntryLines lines_;
  std::optional<Journal> journal_;
  JournalPosition position_;
  bool starts_at_end_;
  bool must_seek_ = true;  // the journal's read position may not be at our cursor
  uint64_t revision_ = 0;
};

}  // namespace throttlewatch
