#include "input/journal/journal_follower.h"

#include <charconv>

#include "common/text.h"

namespace throttlewatch {
namespace {

constexpr int kEntriesInTurn = 1000;

// A cursor begins "s=SEQUENCE;i=NUMBER;", and journald numbers its entries one after another.
bool DirectlyFollows(std::string_view cursor, std::string_view earlier) {
  const auto take_number = [](std::string_view& rest) {
    std::string_view digits = TakeUntil(rest, ';');
    TakeUntil(digits, '=');
    uint64_t number = 0;
    std::from_chars(digits.begin(), digits.end(), number, 16);
    return number;
  };
  return TakeUntil(cursor, ';') == TakeUntil(earlier, ';') &&
         take_number(cursor) == take_number(earlier) + 1;
}

}  // namespace

JournalFollower::JournalFollower(Options options, const std::optional<JournalPosition>& saved,
                                 std::unique_ptr<LineSink> sink, std::function<void()> on_gap)
    : options_(std::move(options)),
      sink_(std::move(sink)),
      on_gap_(std::move(on_gap)),
      lines_(options_.selection, options_.max_line_bytes, *sink_),
      position_(saved.value_or(JournalPosition{})),
      starts_at_end_(!saved && !options_.from_start) {
  position_.input = options_.selection.Name();
  position_.directory = options_.selection.directory;
}

bool JournalFollower::Turn() {
  if (!journal_) Open();
  if (journal_->Refresh()) must_seek_ = true;
  int taken = 0;
  for (; taken < kEntriesInTurn && (must_seek_ ? NextAfterCursor() : journal_->Next()); ++taken) {
    lines_.Take(*journal_);
    // Save the cursor after every entry. A damaged file can throw at any of them, and the cursor
    // cannot be asked for once Next has passed the last.
    position_.cursor = journal_->Cursor();
    position_.unfinished_cursor = lines_.unfinished_cursor();
    ++revision_;
  }
  return taken == kEntriesInTurn;
}

void JournalFollower::Open() {
  journal_.emplace(options_.selection.directory);
  if (starts_at_end_ && journal_->GoToLast()) position_.cursor = journal_->Cursor();
  if (std::exchange(starts_at_end_, false)) position_.since_microseconds = EpochMicroseconds(Now());
  if (!position_.unfinished_cursor.empty()) ReadUnfinishedPartsAgain();
  ++revision_;
}

// Rebuilds the split messages that were unfinished at the last save, by reading again from their
// first part. The entries up to the cursor have already been counted, so the sink is muted.
void JournalFollower::ReadUnfinishedPartsAgain() {
  journal_->SeekCursor(position_.unfinished_cursor);
  if (!journal_->Next() || !journal_->IsAt(position_.unfinished_cursor)) return;
  sink_->SetMuted(true);
  do {
    lines_.Take(*journal_);
  } while (!journal_->IsAt(position_.cursor) && journal_->Next());
  sink_->SetMuted(false);
}

// Moves to the first unread entry, and reports a gap if any were deleted unread. journald deletes
// the oldest first, so that has happened only if the cursor's own entry is gone, and the oldest
// entry left does not directly follow it.
bool JournalFollower::NextAfterCursor() {
  if (position_.cursor.empty()) {
    journal_->SeekTime(position_.since_microseconds);
  } else {
    journal_->SeekCursor(position_.cursor);
  }
  if (!journal_->Next()) return false;
  must_seek_ = false;
  if (position_.cursor.empty()) return true;
  if (journal_->IsAt(position_.cursor)) return journal_->Next();
  if (!DirectlyFollows(journal_->Cursor(), position_.cursor)) on_gap_();
  return true;
}

}  // namespace throttlewatch
