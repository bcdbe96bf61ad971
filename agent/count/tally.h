// The counting rules: events in, a Snapshot out. It reads no clock. One thread owns it and takes no
// lock; TallyOptions bounds it.
#pragma once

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
  // What one event added, for those who study events one by one.
  struct Counted {
    const Caller* caller = nullptr;  // null for a queue or a cache; valid until the next event
    Verdict verdict;
    // Of the verdict's, those that an earlier line had counted for another caller.
    struct Moved {
      uint64_t requests = 0;
      uint64_t rate_limited = 0;
      uint64_t retries = 0;
      uint64_t from = 0;  // that caller's key
    } moved;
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

  // One that is `for_prometheus` introduces the series born since the last such one.
  Snapshot Take(Time now, bool for_prometheus = false);

  // A snapshot whose counters nobody will compute rates from, so that they may yet be corrected.
  Snapshot Peek(Time now);

  // Rises whenever something worth saving changes.
  uint64_t revision() const { return revision_; }
  const Totals& totals() const { return totals_; }

  // See Callers::SuccessorOf.
  const Caller* SuccessorOf(const Row& row) { return callers_.SuccessorOf(row); }

  SavedMatches Recall(Time now) const;
  void Restore(Snapshot saved, const SavedMatches& matches, Time now);

 private:
  // The two differ only for an event from while the agent was down.
  struct Moment {
    Time arrived;
    Time happened;
  };

  const Counted& Count(const Event& logged, Moment when);
  void AddRecord(Caller* own, uint64_t family, const Event& event, Moment when);
  void AddMention(Caller* own, uint64_t family, const Event& event, Moment when);
  void AddOtherEvent(Caller* own, uint64_t family, const Event& event, Moment when);
  void TakeBack(const Note& first, Moment when);
  Caller& StartCounting(Caller* known, const Event& event, Moment when);
  Caller& CallerFor(const Event& event, Moment when);
  template <typename T>
  T& RowFor(RowTable<T>& table, const Event& event, Overflow kind, Moment when);
  void NoteAdmission(Row& row, const Event& event, Overflow kind, Moment when);
  template <typename T>
  void AddToWindows(T& row, Share share, Moment when);
  void AddAttempt(Caller& caller, const Event& event, const Verdict& verdict, Moment when);
  void AddRareCounts(Caller& caller, const Event& event, const Verdict& verdict, Time at);
  void AddRefusal(Caller& caller, const Event& event, const Verdict& verdict, Moment when);
  void AddLookUp(const Event& event, Moment when);
  CodeCount& CodeFor(Caller& caller, int code, uint64_t count, Time at);
  Quota& QuotaFor(Caller& caller, std::string_view dimension);
  template <size_t kBounds>
  void Observe(Histogram<kBounds>& histogram, const std::array<double, kBounds>& bounds,
               double value, uint64_t count, Time at);
  Birth Born(Time at);

  TallyOptions options_;
  Totals totals_;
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
