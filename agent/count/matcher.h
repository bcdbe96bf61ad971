// Relates each line to the lines before it, so that an attempt, a retry or an abandoned call counts
// once however many lines report it. The tally passes in each line and gets back a Verdict, which
// says how much that line adds to each counter. The matcher holds no counters itself.
//
// Terms used throughout this folder:
//   attempt   one HTTP request on the wire. A call is a first attempt and its retries.
//   failure   an attempt that had an error status or was refused, for a rate limit or for billing
//   refusal   an attempt that was rejected because of a rate limit
//   record    a line that is written for an attempt: a request line or a hit
//   hit       a `rate_limit_hit` event
//   mention   an error message or exception that says that a call was refused
//   caller    a service, an api and their labels; one row of counters (see callers.h)
//   family    callers that differ only in `provider`, `model` and `key_id`. Lines are matched by
//             family, since two lines about one attempt need not both give those labels.
//   note      what is remembered about a line, for later lines to match (see notes.h)
//   snapshot  a copy of the counters that is taken for a scrape, and not for the status page
//
// The work is divided among four classes:
//   HitPairs    matches a request line with the hit for the same attempt
//   Retellings  matches a record with a mention, two mentions, or records from two loggers
//   Retries     decides whether an attempt is a retry, and whether it came too early
//   GiveUps     decides whether an exception means that the call was given up
//
// The first line about an attempt is counted at once, and a later line adds only what the first
// lacked. The later line may also identify the caller better:
//
//   worker: job failed: RateLimitError: Error code: 429      1 refusal for the api `unknown`
//   httpx: POST https://llm.example.com/chat "HTTP/1.1 429"  it moves to llm.example.com/chat
//
// Moving an attempt lowers the first caller's counters, and Prometheus must never see a counter
// fall. So an attempt moves only if no snapshot has been taken since it was counted.
//
// Ingest thread only; bounded memory.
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
  // Whether one attempt may be recorded by several loggers, such as an HTTP library and the program
  // itself. With only one, the search for another logger's record is skipped.
  enum class Records { kOneLogger, kSeveralLoggers };

  // The result of FindEarlierRecord, to be passed on to AddRecord.
  struct Earlier {
    std::optional<Note> first;  // an earlier record of the same attempt
    // Whether the tally may move the counts of `first` to this line's caller.
    bool can_move = false;
    // Another logger's record matched, as opposed to only the other half of a request/hit pair.
    bool matched_other_logger = false;
    // How many of the line's attempts no other logger has recorded yet. Always 0 for a hit, and
    // with Records::kOneLogger.
    uint64_t unrecorded = 0;
  };

  // The failure that a library's "retrying" line refers to.
  struct Retried {
    CallerKeys caller;
    // The call was counted as given up because an exception followed this failure. The retry proves
    // that wrong, and no snapshot has shown the count, so the tally should subtract it.
    bool withdraws_give_up = false;
  };

  // `capacity` is how many recent refusals to remember.
  explicit Matcher(size_t capacity);

  // The fast path for most lines: a success that is neither a retry nor the other half of a hit.
  // Returns false if the line may be anything else; it must then go through FindEarlierRecord and
  // AddRecord. `caller` is the family key, as in CallerKeys::family.
  bool AddPlainSuccess(uint64_t caller, const Event& event, Time now, Verdict& verdict) {
    verdict.requests = verdict.durations = verdict.batches = verdict.token_counts = event.count;
    if (event.Failed() || event.attempt > 1) return false;
    if (event.request_id.empty()) return true;
    return event.attempt == 1 && pairs_.RememberSuccess(caller, event, now);
  }

  // The first of two steps for a record. Looks for earlier records of the same attempt, and fills
  // `verdict` with what this line adds to them. The tally uses the result to choose the caller, so
  // `line.caller.row` need not be set yet.
  Earlier FindEarlierRecord(const LoggedLine& line, Records records, Verdict& verdict);

  // The second step, once `line.caller.row` is set. Completes `verdict` and remembers the line. If
  // a mention of this attempt was counted for another caller and can still be moved, returns its
  // note, and the tally must subtract it from that caller.
  std::optional<Note> AddRecord(const LoggedLine& line, const Earlier& earlier, Verdict& verdict);

  // The first of two steps for a mention. Looks for an earlier line that has already counted the
  // same failure, and returns that line's caller if there is one. `verdict` gets what the mention
  // adds, and `verdict.requests` is the number of its attempts that matched nothing.
  std::optional<CallerKeys> FindEarlierFailure(const LoggedLine& mention, Retellings::Reach reach,
                                               Verdict& verdict);

  // The second step: treats the attempts left in `verdict.requests` as new, and remembers them.
  void AddMention(const LoggedLine& line, Verdict& verdict);

  // For a library's "retrying" line: finds the failure that it refers to, if any, and marks it so
  // that the next such line finds another.
  std::optional<Retried> TakeRetried(const LoggedLine& line);

  // The row key that the latest failure of the line's family was counted for. It is 0 if there was
  // no failure in the last few seconds.
  uint64_t RowOfLatestFailure(const LoggedLine& line);

  // For a `retry_exhausted` event. Returns how many of its calls have not been counted yet.
  uint64_t GiveUp(const LoggedLine& line);

  // For a `retry` event. Returns how many of its retries have not been counted yet.
  uint64_t Announce(const LoggedLine& line) { return retries_.Announce(line, line.event.count); }

  // Call it for each snapshot that may be shown. Attempts counted before it can no longer move.
  void NoteSnapshot() { ++next_snapshot_; }
  uint64_t refusals_forgotten() const { return retries_.refusals_forgotten(); }

  // Export and Restore carry the notes across a restart.
  SavedMatches Export(Time now) const;
  void Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten);

 private:
  void MergeWithEarlier(const LoggedLine& line, const Note& first, uint64_t first_id,
                        Verdict& verdict);
  void InferGiveUp(const Event& mention, const SeenAttempt& failure, Verdict& verdict);
  Note AddNewAttempts(const LoggedLine& line, bool refused, Verdict& verdict);

  HitPairs pairs_;
  Retellings retellings_;
  Retries retries_;
  GiveUps give_ups_;
  // The number of the next snapshot. Each note is stamped with it, so a note that still has this
  // number has not been shown. It starts at 1, so that a stamp of 0 means "never move".
  uint32_t next_snapshot_ = 1;
};

}  // namespace throttlewatch
