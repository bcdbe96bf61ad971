// The counting rules that relate one line to another. It asks two questions of each line. Has an
// earlier line told of the same attempt? HitPairs and Retellings answer that. If not, is the
// attempt a retry? Retries answers that. Ingest thread only; bounded memory.
#pragma once

#include <optional>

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

  // A mention that was counted under another name than its record now gives. Nobody has seen it
  // there, so it is to be taken out again.
  using Misnamed = std::optional<SeenAttempt>;

  explicit Matcher(size_t capacity);

  // Gives the verdict on most lines: a success that is not a retry. False if AddRecord must be
  // asked.
  bool AddPlainSuccess(uint64_t caller, const Event& event, Time now, Verdict& verdict) {
    verdict.requests = verdict.durations = verdict.retry_afters = verdict.batches = event.count;
    if (event.Failed() || event.attempt > 1) return false;
    if (event.request_id.empty()) return true;
    return event.attempt == 1 && pairs_.RememberSuccess(caller, event, now);
  }

  // For a request line or a rate-limit hit.
  Misnamed AddRecord(const LoggedLine& line, Records records, Verdict& verdict);

  // For a mention: the caller of the line that accounts for it, if one does. `verdict` then has
  // what the mention adds to that line.
  std::optional<CallerKeys> AccountFor(const LoggedLine& mention, Retellings::Reach reach,
                                       Verdict& verdict);

  // For as much of a mention as AccountFor has left in `verdict.requests`.
  void AddMention(const LoggedLine& line, Verdict& verdict);

  // See Retellings::TakeRetriedCaller.
  std::optional<CallerKeys> RetriedCaller(const LoggedLine& line) {
    return retellings_.TakeRetriedCaller(line);
  }

  // For a `retry` event. Returns how many of its retries have not been counted yet.
  uint64_t Announce(const LoggedLine& line) { return retries_.Announce(line, line.event.count); }

  void NoteSnapshot() { ++snapshots_; }
  uint64_t refusals_forgotten() const { return retries_.refusals_forgotten(); }

  SavedMatches Export(Time now) const;
  void Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten);

 private:
  void Merge(const LoggedLine& line, const Note& first, uint64_t first_id, Verdict& verdict);
  Note AddNewAttempts(const LoggedLine& line, bool refused, Verdict& verdict);

  HitPairs pairs_;
  Retellings retellings_;
  Retries retries_;
  uint32_t snapshots_ = 1;
};

}  // namespace throttlewatch
