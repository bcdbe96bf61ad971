// Counts events, and gives snapshots of the counts. For each event it takes three steps:
//
//   1. Callers chooses the caller that the event belongs to.
//   2. Matcher compares the event with earlier lines, and says how much of it is new.
//   3. CallerCounter adds that much to the caller's counters.
//
// The first two depend on each other, because an earlier line about the same attempt may decide the
// caller. matcher.h defines the terms, such as record, mention and family.
//
// It reads no clock. One thread owns it and takes no lock; TallyOptions bounds its memory.
#pragma once

#include "count/caller_counter.h"
#include "count/callers.h"
#include "count/hooked_logs.h"
#include "count/matcher.h"
#include "count/options.h"
#include "count/row_table.h"
#include "count/snapshot.h"
#include "event/event.h"

namespace throttlewatch {

class Tally {
 public:
  // What one event added, for commands such as `report`, which follow events one by one.
  struct Counted {
    const Caller* caller = nullptr;  // null for a queue or a cache; valid until the next event
    Verdict verdict;
    MovedCounts
        moved;  // the part of the verdict that an earlier line had counted for another caller
  };

  Tally(const TallyOptions& options, Time now);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;

  // Call it whenever the config has been read, since the extra labels may have changed too.
  void SetOptions(const TallyOptions& options);

  // `now` is when the event arrived. The result lasts until the next event.
  const Counted& Add(const Event& event, Time now) { return Count(event, {now, now}); }

  // For an event that was `written` while the agent was down. It goes into the totals, but into the
  // windows only where it belongs.
  const Counted& AddLate(const Event& event, Time now, Time written) {
    return Count(event, {now, written});
  }

  void Add(Cause cause) {
    ++totals_.causes[static_cast<size_t>(cause)];
    ++revision_;
  }

  // Forgets rows that have had no traffic for too long.
  void Expire(Time now);

  // A snapshot for a scraper. What it shows can no longer move to another caller. If it is
  // `for_prometheus`, it shows the series that are new since the last such snapshot as zero.
  Snapshot Take(Time now, bool for_prometheus = false);

  // A snapshot for anyone else. Nobody computes rates from it, so its counts may still move.
  Snapshot Peek(Time now);

  // Rises whenever something worth saving changes. For events, that relies on the pipeline, which
  // calls Add(Cause) for every line, including those that count.
  uint64_t revision() const { return revision_; }
  const Totals& totals() const { return totals_; }

  // See Callers::SuccessorOf.
  const Caller* SuccessorOf(const Row& row) { return callers_.SuccessorOf(row); }

  // What the matcher remembers of recent lines, to be saved beside a snapshot.
  SavedMatches Recall(Time now) const;
  void Restore(Snapshot saved, const SavedMatches& matches, Time now);

 private:
  struct RecordOwner {
    Caller* caller = nullptr;       // null for the line's own caller, if that does not exist yet
    bool is_ambiguous = false;      // see Callers::Choice
    bool takes_over_first = false;  // the earlier record's counts move to this caller too
  };

  // These are given, as `own`, the caller with exactly the event's labels, or null if there is none
  // yet.
  const Counted& Count(const Event& logged, EventTime when);
  void AddRecord(Caller* own, uint64_t family, const Event& event, EventTime when);
  void AddMention(Caller* own, uint64_t family, const Event& event, EventTime when);
  void AddOtherEvent(Caller* own, uint64_t family, const Event& event, EventTime when);
  RecordOwner ChooseOwner(Caller* own, const Event& event, const Matcher::Earlier& earlier,
                          EventTime when);

  void AddCacheLookUp(const Event& event, EventTime when);
  void TakeBack(const Note& first, EventTime when);
  Caller& StartCounting(Caller* known, const Event& event, EventTime when);
  Caller& AddCaller(const Event& event, EventTime when);
  template <typename T>
  T& RowFor(RowTable<T>& table, const Event& event, Overflow kind, EventTime when);
  void NoteAdmission(Row& row, const Event& event, Overflow kind, EventTime when);

  TallyOptions options_;
  Totals totals_;
  CallerCounter counter_{options_, totals_};
  Callers callers_{options_};
  RowTable<Queue> queues_{options_};
  RowTable<Cache> caches_{options_};
  HookedLogs hooked_logs_;
  Matcher matcher_;
  Counted counted_;
  Counted nothing_;
  uint64_t revision_ = 0;
};

}  // namespace throttlewatch
