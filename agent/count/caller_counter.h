// Applies an event to one caller's counters, histograms and quotas. By then the tally has chosen
// the caller, and the matcher's Verdict has said how much of the event is new. Ingest thread only.
#pragma once

#include "count/notes.h"
#include "count/options.h"
#include "count/row_windows.h"
#include "count/snapshot.h"
#include "count/verdict.h"
#include "event/event.h"

namespace throttlewatch {

// Counts that were taken out of one caller, because a later line showed that they are another's.
struct MovedCounts {
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
  uint64_t retries = 0;
  uint64_t from = 0;  // the first caller's key
};

class CallerCounter {
 public:
  // Both must outlive it. It notes overflows and new series in `totals`.
  CallerCounter(const TallyOptions& options, Totals& totals) : options_(options), totals_(totals) {}

  // Gives a new caller the series that exist from its first line on.
  void SetUp(Caller& caller, Time at);

  void AddAttempt(Caller& caller, const Event& event, const Verdict& verdict, EventTime when);

  // Adds tokens, calls that were given up, and refusals for billing. AddAttempt does this too.
  void AddRareCounts(Caller& caller, const Event& event, const Verdict& verdict, Time at);

  // Takes the attempt that `first` notes out of `caller`, so that another caller can count it. No
  // snapshot may have shown it yet, or a counter would be seen to fall. What only that first line
  // had said, such as that the attempt was a retry, is added to `verdict`.
  MovedCounts TakeBack(Caller& caller, const Note& first, Verdict& verdict, EventTime when);

  // Call it when a series first exists. The result lets it be shown to Prometheus as zero once.
  Birth NoteNewSeries(Time at);

 private:
  void AddRefusal(Caller& caller, const Event& event, const Verdict& verdict, EventTime when);
  CodeCount& CodeFor(Caller& caller, int code, uint64_t count, Time at);
  Quota& QuotaFor(Caller& caller, std::string_view dimension);
  template <size_t kBounds>
  void Observe(Histogram<kBounds>& histogram, const std::array<double, kBounds>& bounds,
               double value, uint64_t count, Time at);

  const TallyOptions& options_;
  Totals& totals_;
};

}  // namespace throttlewatch
