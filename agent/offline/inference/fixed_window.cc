// The search for a fixed window. Such a limiter admits exactly its limit in every window that has
// refusals, and no more than that in any other. So the search proposes where the windows lie, from
// the moments at which the limiter reopened, and counts the admissions in each. It tries two forms:
//
//   aligned   Windows follow each other without gaps, such as each minute of the clock.
//   chained   A window begins with the first request after the previous one ended, as with a
//             counter that expires.
#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/candidate.h"
#include "offline/inference/reopenings.h"

namespace throttlewatch {
namespace {

// Two reopenings are taken to be one window apart if the admissions between them are at most this
// multiple of the limit. It is above 1 for jitter, and well below the 2 of two full windows.
constexpr double kMostLimitsInOneWindow = 1.25;

// The start of each aligned window that has an arrival. The first may be before the log begins.
std::vector<double> AlignedStarts(const Timeline& timeline, double window, double boundary) {
  const std::vector<Arrival>& all = timeline.arrivals;
  std::vector<double> starts;
  for (auto next = all.begin(); next != all.end();) {
    starts.push_back(boundary + std::floor((next->at - boundary) / window) * window);
    next = std::ranges::lower_bound(next + 1, all.end(), starts.back() + window, {}, &Arrival::at);
  }
  return starts;
}

// The start of each chained window. Working each one out from the one before would add up their
// errors, so every reopening is taken as a start, and only the windows between are worked out.
std::vector<double> ChainedStarts(const Timeline& timeline,
                                  const std::vector<Reopening>& reopenings, size_t limit,
                                  double window) {
  const std::vector<double>& admitted = timeline.admitted;
  std::vector<double> starts;
  for (size_t i = 0; i < reopenings.size(); ++i) {
    const size_t next = reopenings[i].admitted_before;
    const bool is_next_window = i > 0 && Real(next - reopenings[i - 1].admitted_before) <=
                                             Real(limit) * kMostLimitsInOneWindow;
    if (!is_next_window && next >= limit) {
      // The window that has just ended did not begin at a reopening. It was full, so it began
      // `limit` admissions ago. The windows before it, which had no refusals, are filled in first.
      const double full_window_start = admitted[next - limit];
      while (!starts.empty()) {
        const size_t first = timeline.AdmittedBefore(starts.back() + window);
        if (first == admitted.size() || admitted[first] + window > full_window_start) break;
        starts.push_back(admitted[first]);
      }
      starts.push_back(full_window_start);
    }
    // A reopening less than half a window after a start is jitter around the same boundary.
    if (starts.empty() || reopenings[i].admitted_at > starts.back() + window / 2) {
      starts.push_back(reopenings[i].admitted_at);
    }
  }
  // The windows after the last reopening.
  while (!starts.empty()) {
    const size_t first = timeline.AdmittedBefore(starts.back() + window);
    if (first == admitted.size()) break;
    starts.push_back(admitted[first]);
  }
  return starts;
}

// The span from `from` to `to` holds the admissions [first, end). Returns by how many seconds its
// ends would have to move, inwards or outwards, for it to hold exactly `limit`.
double DistanceToCount(const std::vector<double>& admitted, double from, double to, size_t first,
                       size_t end, size_t limit) {
  double distance = 0;
  while (end - first > limit) {
    const double early = admitted[first] - from;
    const double late = to - admitted[end - 1];
    distance = std::min(early, late);
    early < late ? ++first : --end;
  }
  while (end - first < limit && distance != kNoFit) {
    const double early = first > 0 ? from - admitted[first - 1] : kNoFit;
    const double late = end < admitted.size() ? admitted[end] - to : kNoFit;
    distance = std::min(early, late);
    early < late ? --first : ++end;
  }
  return distance;
}

// The misfit of windows that begin at `starts`. A window disagrees with the log if it admitted more
// than `limit`, or if it refused a request before it had admitted that many.
double MisfitOfWindows(const Timeline& timeline, const std::vector<double>& starts, size_t limit,
                       double window) {
  // DistanceToCount takes time in proportion to the limit, so only this many of a window's refusals
  // get it. The later ones get a cheap upper bound.
  constexpr size_t kRefusalsMeasuredExactly = 4;
  const std::vector<double>& admitted = timeline.admitted;
  Misfit misfit(timeline);
  auto refusal = timeline.sampled_refusals.begin();
  size_t judged = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const double from = starts[i];
    const double to = from + window;
    const size_t first = timeline.AdmittedBefore(from);
    if (const size_t end = timeline.AdmittedBefore(to); end - first > limit) {
      // Each admission over the limit is a disagreement of its own, as it is for the other kinds.
      for (size_t kept = limit; kept < std::min(limit + Misfit::kWorstCounted, end - first);
           ++kept) {
        misfit.Add(DistanceToCount(admitted, from, to, first, end, kept));
      }
    }
    // How far the times are from the window being full at a refusal. It can only fall with time.
    double shortfall = kNoFit;
    size_t measured = 0;
    for (const double next = i + 1 < starts.size() ? starts[i + 1] : kNoFit;
         refusal != timeline.sampled_refusals.end() && refusal->at < next; ++refusal) {
      // A window that began before the log did may have admissions that the log lacks.
      if (refusal->at < from || from < timeline.arrivals.front().at) continue;
      ++judged;
      const size_t end = std::max(first, refusal->admitted_before);
      if (end - first >= limit) {
        shortfall = 0;
      } else if (measured++ < kRefusalsMeasuredExactly) {
        shortfall = DistanceToCount(admitted, from, refusal->at, first, end, limit);
      } else {
        const size_t last = std::min(first + limit, admitted.size()) - 1;
        shortfall = std::min(shortfall, admitted[last] - refusal->at);
      }
      // A refusal just after the start may belong to the previous window. One after the end came
      // when no window was in force.
      misfit.Add(*refusal, std::max(std::min(shortfall, refusal->at - from), refusal->at - to));
    }
  }
  // A candidate that leaves most of the refusals unscored has not been tested.
  return judged * 2 >= timeline.sampled_refusals.size() ? misfit.Finish() : kNoFit;
}

bool IsTestable(const Timeline& timeline, double limit, double window) {
  return limit >= kSmallestWindowLimit &&
         limit * kFewestFullWindows <= static_cast<double>(timeline.admitted.size()) &&
         window >= kShortestWindow;
}

// Scores aligned windows of this length and boundary, with the limit that they imply.
Candidate AlignedWindow(const Timeline& timeline, double window, double boundary) {
  // The limit is the median count of the windows that have refusals. About this many of them give a
  // steady median, and the search calls this dozens of times.
  constexpr size_t kWindowsCounted = 32;
  // If the boundaries are right, the counts are nearly equal. A candidate is not scored if this
  // quantile is further below the median than one request, plus one for every so many of the limit.
  // The values were tuned on simulations; tighter ones would drop the true window under jitter.
  constexpr double kLowCountQuantile = 0.35;
  constexpr double kRequestsPerToleratedDifference = 8;
  const std::vector<SampledRefusal>& refusals = timeline.sampled_refusals;
  std::vector<double> counts;
  for (size_t i = 0; i < refusals.size(); i += 1 + refusals.size() / kWindowsCounted) {
    const double from = boundary + std::floor((refusals[i].at - boundary) / window) * window;
    if (from < timeline.arrivals.front().at) continue;
    counts.push_back(static_cast<double>(timeline.AdmittedBefore(from + window) -
                                         timeline.AdmittedBefore(from)));
  }
  if (counts.empty()) return {};
  Candidate tried{LimiterKind::kFixedWindow, Median(counts), window, kUnknown, boundary};
  const bool even = tried.limit - Quantile(counts, kLowCountQuantile) <=
                    1 + tried.limit / kRequestsPerToleratedDifference;
  if (even && IsTestable(timeline, tried.limit, window)) {
    tried.misfit = FixedWindowMisfit(timeline, tried);
  }
  return tried;
}

// The best chained window. Its limit and length come from the pairs of reopenings that are one
// window apart, which are those with the fewest admissions between them.
Candidate ChainedWindow(const Timeline& timeline, const std::vector<Reopening>& reopenings) {
  // The share of the pairs that may be wrong because of a false reopening. It was tuned on
  // simulations: a larger one tolerates more jitter, but gives looser bounds on the length.
  constexpr double kShareOfOutliers = 0.2;
  assert(reopenings.size() >= kFewestReopenings);
  std::vector<double> counts;
  for (size_t i = 1; i < reopenings.size(); ++i) {
    counts.push_back(
        static_cast<double>(reopenings[i].admitted_before - reopenings[i - 1].admitted_before));
  }
  const double fewest = Quantile(counts, kShareOfOutliers);
  // A window lasted at least until its last refusal, and at most until the next admission.
  std::vector<double> limits, at_least, at_most;
  for (size_t i = 1; i < reopenings.size(); ++i) {
    if (counts[i - 1] > fewest * kMostLimitsInOneWindow) continue;
    limits.push_back(counts[i - 1]);
    at_least.push_back(reopenings[i].refused_at - reopenings[i - 1].admitted_at);
    at_most.push_back(reopenings[i].admitted_at - reopenings[i - 1].admitted_at);
  }
  Candidate best;
  const double limit = Median(limits);
  for (const double outliers : {0.0, kShareOfOutliers}) {
    const double window = (Quantile(at_least, 1 - outliers) + Quantile(at_most, outliers)) / 2;
    if (!IsTestable(timeline, limit, window)) continue;
    const auto whole = static_cast<size_t>(limit);
    const std::vector<double> starts = ChainedStarts(timeline, reopenings, whole, window);
    best.KeepBetter({.kind = LimiterKind::kFixedWindow,
                     .limit = limit,
                     .window = window,
                     .misfit = MisfitOfWindows(timeline, starts, whole, window)});
  }
  return best;
}

}  // namespace

double FixedWindowMisfit(const Timeline& timeline, const Candidate& candidate) {
  const auto limit = static_cast<size_t>(candidate.limit);
  const std::vector<double> starts =
      Known(candidate.boundary)
          ? AlignedStarts(timeline, candidate.window, candidate.boundary)
          : ChainedStarts(timeline, FindReopenings(timeline), limit, candidate.window);
  return MisfitOfWindows(timeline, starts, limit, candidate.window);
}

Candidate FitFixedWindow(const Timeline& timeline) {
  // A limiter cannot reopen more than once a window, so longer windows than the period of the
  // reopenings are not tried. This factor, and a second, allow for error in that period.
  constexpr double kMostPeriodsInWindow = 1.5;
  // Each round costs two passes and halves the step, so further rounds would gain little.
  constexpr int kBoundaryRounds = 3;
  // A measured length is taken for a usual one if it is within one part in this many.
  constexpr double kPartsOfUsualWindow = 100;

  Candidate best;
  const std::vector<Reopening> reopenings = FindReopenings(timeline);
  if (reopenings.size() < kFewestReopenings) return best;
  const double period = ReopeningPeriod(reopenings);
  std::vector<double> windows(kUsualWindows.begin(), kUsualWindows.end());
  windows.insert(windows.end(), {std::round(period), period});
  for (const double window : windows) {
    if (window < kShortestWindow || window > period * kMostPeriodsInWindow + 1) continue;
    const double on_the_clock = -std::fmod(EpochSeconds(timeline.origin), window);
    best.KeepBetter(AlignedWindow(timeline, window, on_the_clock));
    best.KeepBetter(AlignedWindow(timeline, window, LikeliestBoundary(reopenings, window)));
  }
  // Refine the boundary, which may be wrong by about the misfit.
  for (int round = 0; round < kBoundaryRounds && best.misfit != kNoFit && best.misfit > 0;
       ++round) {
    const Candidate from = best;
    const double step = from.misfit / (1 << round);
    best.KeepBetter(AlignedWindow(timeline, from.window, from.boundary - step));
    best.KeepBetter(AlignedWindow(timeline, from.window, from.boundary + step));
  }
  best.KeepBetter(ChainedWindow(timeline, reopenings));
  best.on_the_clock = std::ranges::any_of(kUsualWindows, [&](double usual) {
    return std::abs(usual - best.window) < usual / kPartsOfUsualWindow &&
           ReopensOnTheClock(timeline, reopenings, usual);
  });
  return best;
}

}  // namespace throttlewatch
