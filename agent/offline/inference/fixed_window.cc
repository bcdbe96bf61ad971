// A fixed window holds the same number in every window that has refusals, and no more in any other.
#include <algorithm>
#include <cmath>

#include "offline/inference/candidate.h"
#include "offline/inference/reopenings.h"

namespace throttlewatch {
namespace {

// The windows in which anything happened, but for one that began before the log did.
std::vector<double> AlignedStarts(const Timeline& timeline, double window, double boundary) {
  const std::vector<Arrival>& all = timeline.arrivals;
  std::vector<double> starts;
  for (auto next = all.begin(); next != all.end();) {
    starts.push_back(boundary + std::floor((next->at - boundary) / window) * window);
    next = std::ranges::lower_bound(next + 1, all.end(), starts.back() + window, {}, &Arrival::at);
  }
  return starts;
}

// Each window begins with a request. Errors would add up, so every reopening sets the chain right.
std::vector<double> ChainedStarts(const Timeline& timeline, const std::vector<Reopening>& marks,
                                  size_t limit, double window) {
  const std::vector<double>& admitted = timeline.admitted;
  std::vector<double> starts;
  for (size_t i = 0; i < marks.size(); ++i) {
    const size_t next = marks[i].admitted_before;
    const bool follows = i > 0 && next - marks[i - 1].admitted_before <= limit + limit / 4;
    if (!follows && next >= limit) {
      const double full = admitted[next - limit];
      while (!starts.empty()) {
        const size_t first = timeline.AdmittedBefore(starts.back() + window);
        if (first == admitted.size() || admitted[first] + window > full) break;
        starts.push_back(admitted[first]);
      }
      starts.push_back(full);
    }
    if (starts.empty() || marks[i].admitted_at > starts.back() + window / 2) {
      starts.push_back(marks[i].admitted_at);
    }
  }
  while (!starts.empty()) {
    const size_t first = timeline.AdmittedBefore(starts.back() + window);
    if (first == admitted.size()) break;
    starts.push_back(admitted[first]);
  }
  return starts;
}

// How far the two ends of a window must close in, or else open out, to hold `limit` admissions.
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

double MisfitOfWindows(const Timeline& timeline, const std::vector<double>& starts, size_t limit,
                       double window) {
  const std::vector<double>& admitted = timeline.admitted;
  Misfit misfit(timeline);
  auto refusal = timeline.sampled.begin();
  size_t judged = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const double from = starts[i];
    const double to = from + window;
    const size_t first = timeline.AdmittedBefore(from);
    if (const size_t end = timeline.AdmittedBefore(to); end - first > limit) {
      // Each admission too many counts, as it does against the other kinds.
      for (size_t kept = limit; kept < std::min(limit + 3, end - first); ++kept) {
        misfit.Add(DistanceToCount(admitted, from, to, first, end, kept));
      }
    }
    double shortfall = kNoFit;
    size_t measured = 0;
    for (const double next = i + 1 < starts.size() ? starts[i + 1] : kNoFit;
         refusal != timeline.sampled.end() && refusal->at < next; ++refusal) {
      if (refusal->at < from || from < timeline.arrivals.front().at) continue;
      ++judged;
      const size_t end = std::max(first, refusal->admitted_before);
      if (end - first >= limit) {
        shortfall = 0;
      } else if (measured++ < 4) {  // it only falls as the window goes on
        shortfall = DistanceToCount(admitted, from, refusal->at, first, end, limit);
      } else {
        const size_t last = std::min(first + limit, admitted.size()) - 1;
        shortfall = std::min(shortfall, admitted[last] - refusal->at);
      }
      misfit.Add(*refusal, std::max(std::min(shortfall, refusal->at - from), refusal->at - to));
    }
  }
  return judged * 2 >= timeline.sampled.size() ? misfit.Finish() : kNoFit;
}

bool IsTestable(const Timeline& timeline, double limit, double window) {
  return limit >= 2 && limit * 2.5 <= static_cast<double>(timeline.admitted.size()) &&
         window >= kShortestWindow;
}

Candidate AlignedWindow(const Timeline& timeline, double window, double boundary) {
  // The limit is what the windows with refusals hold. A sample of them will do.
  const std::vector<Refusal>& refusals = timeline.sampled;
  std::vector<double> counts;
  for (size_t i = 0; i < refusals.size(); i += 1 + refusals.size() / 32) {
    const double from = boundary + std::floor((refusals[i].at - boundary) / window) * window;
    if (from < timeline.arrivals.front().at) continue;
    counts.push_back(static_cast<double>(timeline.AdmittedBefore(from + window) -
                                         timeline.AdmittedBefore(from)));
  }
  if (counts.empty()) return {};
  Candidate tried{LimiterKind::kFixedWindow, Quantile(counts, 0.5), window, kUnknown, boundary};
  const bool even = tried.limit - Quantile(counts, 0.35) <= 1 + tried.limit / 8;
  if (even && IsTestable(timeline, tried.limit, window)) {
    tried.misfit = FixedWindowMisfit(timeline, tried);
  }
  return tried;
}

Candidate ChainedWindow(const Timeline& timeline, const std::vector<Reopening>& marks) {
  std::vector<double> counts;
  for (size_t i = 1; i < marks.size(); ++i) {
    counts.push_back(static_cast<double>(marks[i].admitted_before - marks[i - 1].admitted_before));
  }
  const double fewest = Quantile(counts, 0.2);
  std::vector<double> limits, closed, open;
  for (size_t i = 1; i < marks.size(); ++i) {
    if (counts[i - 1] > fewest * 1.25) continue;
    limits.push_back(counts[i - 1]);
    closed.push_back(marks[i].refused_at - marks[i - 1].admitted_at);
    open.push_back(marks[i].admitted_at - marks[i - 1].admitted_at);
  }
  Candidate best;
  const double limit = Quantile(limits, 0.5);
  for (const double outliers : {0.0, 0.2}) {
    const double window = (Quantile(closed, 1 - outliers) + Quantile(open, outliers)) / 2;
    if (!IsTestable(timeline, limit, window)) continue;
    const auto whole = static_cast<size_t>(limit);
    const std::vector<double> starts = ChainedStarts(timeline, marks, whole, window);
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
  Candidate best;
  const std::vector<Reopening> marks = FindReopenings(timeline);
  if (marks.size() < 2) return best;
  const double period = ReopeningPeriod(marks);
  std::vector<double> windows(kUsualWindows.begin(), kUsualWindows.end());
  windows.insert(windows.end(), {std::round(period), period});
  for (const double window : windows) {
    if (window < kShortestWindow || window > period * 1.5 + 1) continue;
    const double on_the_clock = -std::fmod(EpochSeconds(timeline.origin), window);
    best.KeepBetter(AlignedWindow(timeline, window, on_the_clock));
    best.KeepBetter(AlignedWindow(timeline, window, LikeliestBoundary(marks, window)));
  }
  for (int round = 0; round < 3 && best.misfit != kNoFit && best.misfit > 0; ++round) {
    const Candidate from = best;
    const double step = from.misfit / (1 << round);
    best.KeepBetter(AlignedWindow(timeline, from.window, from.boundary - step));
    best.KeepBetter(AlignedWindow(timeline, from.window, from.boundary + step));
  }
  best.KeepBetter(ChainedWindow(timeline, marks));
  best.on_the_clock = std::ranges::any_of(kUsualWindows, [&](double usual) {
    return std::abs(usual - best.window) < usual / 100 && ReopensOnTheClock(timeline, marks, usual);
  });
  return best;
}

}  // namespace throttlewatch
