// The counting rules that relate one line to another. It asks two questions of each line. Has an
// earlier line told of the same attempt? HitPairs and Retellings answer that. If not, is the
// attempt a retry? Retries answers that. Ingest thread only; bounded memory.
#pragma once

#include <optional>

#include "count/give_ups.h"
#include "count/hit_pairs.h"
#include "count/retellings.h"
#include "count/retries.h"
#include "count/verdict.h"
#include "event/event.h"

namespace throttlewatch {

class Matcher {
 public:
  // Whether the caller's attempts may have records of two kinds.
  enum class Records { kOneKind, kSeveralKinds };

  // What FindEarlierRecord has found, which AddRecord needs.
  struct Earlier {
    std::optional<Note> first;  // an earlier record of the same attempt
    // No snapshot has shown its counts, so they may be moved to another caller.
    bool can_move = false;
    bool is_retold = false;   // it was a record of another kind, and not the other half of a pair
    uint64_t unrecorded = 0;  // attempts that no record of another kind has told of
  };

  struct Retried {
    CallerKeys caller;
    // An exception had been taken for the end of the call, and no snapshot has shown that.
    bool withdraws_give_up = false;
  };

  explicit Matcher(size_t capacity);

  // Gives the verdict on most lines: a success that is not a retry. False if the next two
  // must be asked.
  bool AddPlainSuccess(uint64_t caller, const Event& event, Time now, Verdict& verdict) {
    verdict.requests = verdict.durations = verdict.batches = verdict.token_counts = event.count;
    if (event.Failed() || event.attempt > 1) return false;
    if (event.request_id.empty()) return true;
    return event.attempt == 1 && pairs_.RememberSuccess(caller, event, now);
  }

  // For a request line or a rate-limit hit, these two are called in turn. The line need have its
  // row only for the second. That returns a mention of the same attempt that was counted for
  // another caller, and is to be taken out there: nobody has seen it yet.
  Earlier FindEarlierRecord(const LoggedLine& line, Records records, Verdict& verdict);
  std::optional<Note> AddRecord(const LoggedLine& line, const Earlier& earlier, Verdict& verdict);

  // For a mention: the caller of the line that accounts for it, if one does. `verdict` then has
  // what the mention adds to that line.
  std::optional<CallerKeys> AccountFor(const LoggedLine& mention, Retellings::Reach reach,
                                       Verdict& verdict);

  // For as much of a mention as AccountFor has left in `verdict.requests`.
  void AddMention(const LoggedLine& line, Verdict& verdict);

  // For a library's "retrying" line: whose failure it retries, if that is known.
  std::optional<Retried> TakeRetried(const LoggedLine& line);

  // The row of the caller's latest failure within a few seconds, or 0.
  uint64_t RowOfLatestFailure(const LoggedLine& line);

  // For a `retry_exhausted` event. Returns how many of its calls have not been counted yet.
  uint64_t GiveUp(const LoggedLine& line);

  // For a `retry` event. Returns how many of its retries have not been counted yet.
  uint64_t Announce(const LoggedLine& line) { return retries_.Announce(line, line.event.count); }

  void NoteSnapshot() { ++snapshots_; }
  uint64_t refusals_forgotten() const { return retries_.refusals_forgotten(); }

  SavedMatches Export(Time now) const;
  void Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten);

 private:
  void Merge(const LoggedLine& line, const Note& first, uint64_t first_id, Verdict& verdict);
  void JudgeException(const Event& mention, const SeenAttempt& failure, Verdict& verdict);
  Note AddNewAttempts(const LoggedLine& line, bool refused, Verdict& verdict);

  HitPairs pairs_;
  Retellings retellings_;
  Retries retries_;
  GiveUps give_ups_;
  uint32_t snapshots_ = 1;
};

}  // namespace throttlewatch
