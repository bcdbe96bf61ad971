#include "offline/inference/timeline.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "common/hash.h"

namespace throttlewatch {
namespace {

bool IsValidDuration(float seconds) { return seconds >= 0 && std::isfinite(seconds); }

// For a log whose times are whole seconds. Lines that share a second are spaced evenly over it, in
// their order, each in the middle of its part: two lines at 7 s become 7.25 s and 7.75 s.
void SpreadWithinSeconds(std::vector<Arrival>& arrivals) {
  for (size_t first = 0, end = 0; first < arrivals.size(); first = end) {
    while (end < arrivals.size() && arrivals[end].at == arrivals[first].at) ++end;
    for (size_t i = first; i < end; ++i) {
      arrivals[i].at += (static_cast<double>(i - first) + 0.5) / static_cast<double>(end - first);
    }
  }
}

// Among the arrivals with this outcome, gives those that lack a duration the median of the others.
// Returns whether enough had their own for the durations to be trusted.
bool FillDurations(std::vector<Arrival>& arrivals, bool refused) {
  // A judgement: a few gaps should not waste the rest, but each filled one is a time that is wrong.
  constexpr double kLeastShareWithDuration = 0.9;
  std::vector<double> known;
  size_t all = 0;
  for (const Arrival& arrival : arrivals) {
    if (arrival.refused != refused) continue;
    ++all;
    if (IsValidDuration(arrival.duration)) known.push_back(arrival.duration);
  }
  if (known.size() == all) return all > 0;
  const bool enough = Real(known.size()) / Real(all) >= kLeastShareWithDuration;
  const auto usual = static_cast<float>(known.empty() ? 0 : Median(std::move(known)));
  for (Arrival& arrival : arrivals) {
    if (arrival.refused == refused && !IsValidDuration(arrival.duration)) arrival.duration = usual;
  }
  return enough;
}

// Requests that were still in flight when the log ended have no line, but the quick refusals that
// they caused do. Those refusals would seem to have no cause, so this drops the arrivals that are
// within the longest duration of the end.
void DropUnfinishedEnd(std::vector<Arrival>& arrivals) {
  // At most one in this many is dropped, so that one very slow request cannot empty the timeline.
  constexpr size_t kArrivalsPerDropped = 4;
  double longest = 0;
  double end = 0;
  for (const Arrival& arrival : arrivals) {
    longest = std::max<double>(longest, arrival.duration);
    end = std::max(end, arrival.at + arrival.duration);
  }
  const size_t fewest = arrivals.size() - arrivals.size() / kArrivalsPerDropped;
  while (arrivals.size() > fewest && arrivals.back().at > end - longest) arrivals.pop_back();
}

// Counts a run of refusals, and adds its samples to the timeline.
void AddRun(std::span<const Arrival> run, Timeline& timeline) {
  // Where in the run's time the samples are taken. They lean towards the end, because a candidate
  // that reopens too early is contradicted by the late refusals.
  constexpr std::array kSampledParts = {0.0, 0.5, 0.75, 1.0};
  assert(!run.empty());
  timeline.refusals += run.size();
  ++timeline.refusal_runs;
  auto next = run.begin();
  for (const double part : kSampledParts) {
    if (next == run.end()) break;
    const double moment = std::lerp(run.front().at, run.back().at, part);
    next = std::ranges::lower_bound(next, run.end() - 1, moment, {}, &Arrival::at);
    timeline.sampled_refusals.push_back(
        {next->at, timeline.admitted.size(), next->retry_after, static_cast<uint32_t>(run.size())});
    ++next;
  }
}

// Fills in the rest of the timeline from its `arrivals`.
void IndexArrivals(Timeline& timeline, bool with_durations) {
  const std::vector<Arrival>& all = timeline.arrivals;
  for (auto next = all.begin(); next != all.end();) {
    if (next->refused) {
      const auto end = std::ranges::find(next, all.end(), false, &Arrival::refused);
      AddRun({next, end}, timeline);
      next = end;
    } else {
      timeline.admitted.push_back(next->at);
      if (with_durations) timeline.durations.push_back(next->duration);
      ++next;
    }
  }
}

// Under a limiter, a request is more likely to be refused if the last `lag` admissions came in a
// short time. This returns the strength of that correlation, in standard errors.
double LoadScore(const Timeline& timeline, size_t lag) {
  double count = 0, refused = 0, sum = 0, squares = 0, refused_sum = 0;
  size_t admitted = 0;
  for (const Arrival& arrival : timeline.arrivals) {
    if (admitted >= lag) {
      // The square root keeps a few long idle periods from dominating the sums.
      const double span = std::sqrt(arrival.at - timeline.admitted[admitted - lag]);
      ++count;
      sum += span;
      squares += span * span;
      refused += arrival.refused ? 1 : 0;
      refused_sum += arrival.refused ? span : 0;
    }
    admitted += arrival.refused ? 0 : 1;
  }
  const double variance = (squares - sum * sum / count) / count * refused * (1 - refused / count);
  return variance > 0 ? std::abs(refused_sum - sum * refused / count) / std::sqrt(variance) : 0;
}

}  // namespace

Timeline MakeTimeline(std::span<const TimedAttempt> attempts, StampedAt stamped) {
  // In seconds. Times that have fractions are taken to be milliseconds, as most loggers write.
  constexpr double kFineResolution = 0.001;
  assert(!attempts.empty());
  Timeline timeline{.origin = std::chrono::floor<std::chrono::seconds>(attempts.front().at),
                    .stamped = stamped};
  std::vector<Arrival>& arrivals = timeline.arrivals;
  arrivals.reserve(attempts.size());
  bool whole_seconds = true;
  for (const TimedAttempt& attempt : attempts) {
    const double at = Seconds(attempt.at - timeline.origin);
    whole_seconds = whole_seconds && at == std::floor(at);
    arrivals.push_back(
        {at, attempt.duration_seconds, attempt.retry_after_seconds, attempt.refused});
  }
  timeline.resolution = whole_seconds ? 1 : kFineResolution;
  if (whole_seconds) SpreadWithinSeconds(arrivals);
  const bool with_durations = FillDurations(arrivals, /*refused=*/false);
  if (with_durations && stamped == StampedAt::kResponse) {
    FillDurations(arrivals, /*refused=*/true);
    for (Arrival& arrival : arrivals) arrival.at -= arrival.duration;
  }
  if (!std::ranges::is_sorted(arrivals, {}, &Arrival::at)) {
    std::ranges::stable_sort(arrivals, {}, &Arrival::at);
  }
  if (with_durations && stamped == StampedAt::kResponse) DropUnfinishedEnd(arrivals);
  IndexArrivals(timeline, with_durations);
  return timeline;
}

Timeline Shuffled(const Timeline& timeline) {
  Timeline shuffled{timeline.origin, timeline.resolution, timeline.stamped, timeline.arrivals};
  std::vector<Arrival>& all = shuffled.arrivals;
  for (size_t left = all.size(); left > 1; --left) {
    Arrival& other = all[Hash(left, 0) % left];
    std::swap(all[left - 1].refused, other.refused);
    std::swap(all[left - 1].duration, other.duration);
  }
  IndexArrivals(shuffled, !timeline.durations.empty());
  return shuffled;
}

bool RefusalsFollowLoad(const Timeline& timeline) {
  // Chance exceeds this about once in a thousand tests. It is strict because several are made.
  constexpr double kStandardErrors = 3.3;
  // The usual allowance for comparing a whole number with a normal distribution.
  constexpr double kContinuityCorrection = 0.5;
  // The limit is not known yet, so lags of 1, 3, 9 and so on are tried. One is near enough to it.
  constexpr size_t kLagGrowth = 3;

  // First, a runs test: are the refusals more bunched, or more evenly spaced, than random ones?
  const auto all = static_cast<double>(timeline.arrivals.size());
  const auto refused = static_cast<double>(timeline.refusals);
  const double runs_by_chance = refused * (all - refused) / all;
  const double deviation = runs_by_chance / std::sqrt(all) + kContinuityCorrection;
  if (std::abs(static_cast<double>(timeline.refusal_runs) - runs_by_chance) >
      kStandardErrors * deviation) {
    return true;
  }
  // Second: do they come when admissions have been dense?
  for (size_t lag = 1; lag < timeline.admitted.size() / 2; lag *= kLagGrowth) {
    if (LoadScore(timeline, lag) > kStandardErrors) return true;
  }
  return false;
}

double Quantile(std::vector<double> values, double fraction) {
  assert(!values.empty() && fraction >= 0 && fraction <= 1);
  const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

double Median(std::vector<double> values) { return Quantile(std::move(values), 1.0 / 2); }

}  // namespace throttlewatch
