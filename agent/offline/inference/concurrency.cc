// The search for a limit on concurrency. Such a limiter refuses a request when N others are in
// flight, so the search counts those in flight at each refusal and tries the median count as N.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <functional>
#include <queue>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

// The times at which requests end, with the earliest on top.
using EndQueue = std::priority_queue<double, std::vector<double>, std::greater<>>;

std::vector<double> InFlightAtRefusals(const Timeline& timeline) {
  EndQueue ends;
  std::vector<double> counts;
  size_t next = 0;
  for (const SampledRefusal& refusal : timeline.sampled_refusals) {
    for (; next < refusal.admitted_before; ++next) {
      if (const double end = timeline.admitted[next] + timeline.durations[next]; end > refusal.at) {
        ends.push(end);
      }
    }
    while (!ends.empty() && ends.top() <= refusal.at) ends.pop();
    counts.push_back(static_cast<double>(ends.size()));
  }
  return counts;
}

// Whether the number in flight at the first refusals differs from that at the last ones.
bool ConcurrencyChanged(const std::vector<double>& in_flight) {
  // These were tuned on simulations. A smaller part or tolerance catches more changes of limit, but
  // takes more noise for a change. The quantile is above the median because jitter tends to make a
  // count too low.
  constexpr size_t kPartsOfLog = 8;
  constexpr double kTypicalQuantile = 0.6;
  constexpr double kPlacesPerToleratedDifference = 10;
  const auto part = static_cast<ptrdiff_t>(1 + in_flight.size() / kPartsOfLog);
  const double early = Quantile({in_flight.begin(), in_flight.begin() + part}, kTypicalQuantile);
  const double late = Quantile({in_flight.end() - part, in_flight.end()}, kTypicalQuantile);
  return std::abs(early - late) > 1 + early / kPlacesPerToleratedDifference;
}

}  // namespace

Candidate ConcurrencyOf(const Timeline& timeline, size_t limit) {
  // At most one admission in this many is skipped, so that one very slow request cannot leave
  // nothing to score.
  constexpr size_t kAdmissionsPerSkipped = 4;
  assert(limit > 0 && timeline.durations.size() == timeline.admitted.size());
  // After each admission, a place is next free when the earliest of the `limit` latest ends comes.
  EndQueue latest;
  std::vector<double> reopens_at(timeline.admitted.size());
  for (size_t i = 0; i < reopens_at.size(); ++i) {
    latest.push(timeline.admitted[i] + timeline.durations[i]);
    if (latest.size() > limit) latest.pop();
    reopens_at[i] = latest.top();
  }
  // Requests from before the log may still hold places, so scoring starts once they must have
  // ended.
  const double clear = timeline.admitted.front() + std::ranges::max(timeline.durations);
  const size_t first = std::max(limit - 1, std::min(timeline.AdmittedBefore(clear),
                                                    reopens_at.size() / kAdmissionsPerSkipped));
  // A logged duration includes time on the network, during which no place is held. A negative shift
  // allows for that, and is believed if it is less than half of a typical duration.
  const auto [shift, shifted] = BestShift(timeline, reopens_at, first);
  const bool plausible = shift < 0 && -shift < Median(timeline.durations) / 2;
  const double plain = MisfitOfClosedPeriods(timeline, reopens_at, first, 0);
  return {.kind = LimiterKind::kConcurrency,
          .limit = static_cast<double>(limit),
          .misfit = plausible ? std::min(plain, shifted) : plain};
}

Candidate FitConcurrency(const Timeline& timeline) {
  // Each place must have been used about this many times, or the limit has hardly been tested. It
  // is a judgement, like kFewestFullWindows.
  constexpr size_t kFewestAdmissionsPerPlace = 4;
  Candidate best;
  if (timeline.durations.empty()) return best;
  const std::vector<double> counts = InFlightAtRefusals(timeline);
  if (ConcurrencyChanged(counts)) return best;
  const auto usual = static_cast<size_t>(Median(counts));
  if (usual == 0 || usual > timeline.admitted.size() / kFewestAdmissionsPerPlace) return best;
  best = ConcurrencyOf(timeline, usual);
  // Jitter can hide one of the requests that were in flight.
  best.KeepBetter(ConcurrencyOf(timeline, usual + 1));
  return best;
}

}  // namespace throttlewatch
