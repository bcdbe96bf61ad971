#include "offline/inference/timeline.h"

#include <algorithm>
#include <cmath>

#include "common/hash.h"

namespace throttlewatch {
namespace {

bool IsSpan(float seconds) { return seconds >= 0 && std::isfinite(seconds); }

// Lines that share a second are spread over it, in their order.
void SpreadWithinSeconds(std::vector<Arrival>& arrivals) {
  for (size_t first = 0, end = 0; first < arrivals.size(); first = end) {
    while (end < arrivals.size() && arrivals[end].at == arrivals[first].at) ++end;
    for (size_t i = first; i < end; ++i) {
      arrivals[i].at += (static_cast<double>(i - first) + 0.5) / static_cast<double>(end - first);
    }
  }
}

// Gives those with no duration the usual one for their outcome, unless too many lack one.
bool FillDurations(std::vector<Arrival>& arrivals, bool refused) {
  std::vector<double> known;
  size_t all = 0;
  for (const Arrival& arrival : arrivals) {
    if (arrival.refused != refused) continue;
    ++all;
    if (IsSpan(arrival.duration)) known.push_back(arrival.duration);
  }
  if (known.size() == all) return all > 0;
  const bool enough = known.size() * 10 >= all * 9;
  const auto usual = static_cast<float>(known.empty() ? 0 : Quantile(std::move(known), 0.5));
  for (Arrival& arrival : arrivals) {
    if (arrival.refused == refused && !IsSpan(arrival.duration)) arrival.duration = usual;
  }
  return enough;
}

// The log lacks the requests that were still in flight at its end, but has the refusals they
// caused.
void DropUnfinishedEnd(std::vector<Arrival>& arrivals) {
  double longest = 0;
  double end = 0;
  for (const Arrival& arrival : arrivals) {
    longest = std::max<double>(longest, arrival.duration);
    end = std::max(end, arrival.at + arrival.duration);
  }
  const size_t fewest = arrivals.size() - arrivals.size() / 4;
  while (arrivals.size() > fewest && arrivals.back().at > end - longest) arrivals.pop_back();
}

void AddRun(std::span<const Arrival> run, Timeline& timeline) {
  timeline.refusals += run.size();
  ++timeline.runs;
  auto next = run.begin();
  for (const double part : {0.0, 0.5, 0.75, 1.0}) {
    if (next == run.end()) break;
    const double moment = std::lerp(run.front().at, run.back().at, part);
    next = std::ranges::lower_bound(next, run.end() - 1, moment, {}, &Arrival::at);
    timeline.sampled.push_back(
        {next->at, timeline.admitted.size(), next->retry_after, static_cast<uint32_t>(run.size())});
    ++next;
  }
}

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

// The correlation of refusal with the time that the last `lag` admissions took, in standard errors.
double LoadScore(const Timeline& timeline, size_t lag) {
  double count = 0, refused = 0, sum = 0, squares = 0, refused_sum = 0;
  size_t admitted = 0;
  for (const Arrival& arrival : timeline.arrivals) {
    if (admitted >= lag) {
      // The root keeps idle spells from drowning the rest.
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
  timeline.resolution = whole_seconds ? 1 : 0.001;
  if (whole_seconds) SpreadWithinSeconds(arrivals);
  const bool with_durations = FillDurations(arrivals, false);
  if (with_durations && stamped == StampedAt::kResponse) {
    FillDurations(arrivals, true);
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
  constexpr double kStandardErrors = 3.3;
  const auto all = static_cast<double>(timeline.arrivals.size());
  const auto refused = static_cast<double>(timeline.refusals);
  const double mixed = refused * (all - refused) / all;  // the runs that chance would give
  const double deviation = mixed / std::sqrt(all) + 0.5;
  if (std::abs(static_cast<double>(timeline.runs) - mixed) > kStandardErrors * deviation) {
    return true;
  }
  for (size_t lag = 1; lag < timeline.admitted.size() / 2; lag *= 3) {
    if (LoadScore(timeline, lag) > kStandardErrors) return true;
  }
  return false;
}

double Quantile(std::vector<double> values, double fraction) {
  const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

}  // namespace throttlewatch
