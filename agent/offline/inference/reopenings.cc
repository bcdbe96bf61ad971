#include "offline/inference/reopenings.h"

#include <algorithm>
#include <cmath>

#include "offline/inference/candidate.h"

namespace throttlewatch {

// Jitter mixes outcomes at both ends of a closed spell, so most runs of refusals mark nothing.
// Those that do are in a long pause between admissions, or have a long run of admissions on each
// side.
std::vector<Reopening> FindReopenings(const Timeline& timeline) {
  const std::vector<double>& admitted = timeline.admitted;
  std::vector<Reopening> all;
  std::vector<std::pair<double, size_t>> pauses;  // with the refusals in each
  size_t refusals = 0;
  for (const Refusal& refusal : timeline.sampled) {
    const size_t next = refusal.admitted_before;
    if (next == 0 || next == admitted.size()) continue;
    if (all.empty() || all.back().admitted_before != next) {
      all.push_back({refusal.at, admitted[next], next});
      pauses.emplace_back(admitted[next] - admitted[next - 1], refusal.run_size);
      refusals += refusal.run_size;
    }
    all.back().refused_at = refusal.at;
  }
  if (all.empty()) return {};
  std::ranges::sort(pauses);
  auto usual = pauses.begin();
  for (size_t below = usual->second; below * 2 < refusals; below += usual->second) ++usual;
  const auto after_pause = [&](const Reopening& mark) {
    return mark.admitted_at - admitted[mark.admitted_before - 1] >= usual->first / 3;
  };

  std::vector<double> counts;
  size_t previous = 0;
  for (const Reopening& mark : all) {
    if (!after_pause(mark)) continue;
    counts.push_back(static_cast<double>(mark.admitted_before - previous));
    previous = mark.admitted_before;
  }
  const auto long_run = static_cast<size_t>(Quantile(counts, 0.3) * 0.6);
  std::vector<Reopening> found;
  for (size_t i = 0; i < all.size(); ++i) {
    const size_t here = all[i].admitted_before;
    const size_t before = here - (found.empty() ? 0 : found.back().admitted_before);
    const size_t after = (i + 1 < all.size() ? all[i + 1].admitted_before : admitted.size()) - here;
    if (after_pause(all[i]) || std::min(before, after) > long_run) found.push_back(all[i]);
  }
  return found;
}

double LikeliestBoundary(const std::vector<Reopening>& marks, double window) {
  const size_t stride = 1 + marks.size() / 16;
  std::pair best(kNoFit, 0.0);
  for (size_t i = 0; i < marks.size(); i += stride) {
    const double boundary = marks[i].admitted_at - 1e-6;
    double cost = 0;
    for (size_t j = 0; j < marks.size(); j += stride) {
      const double before =
          boundary + std::floor((marks[j].admitted_at - boundary) / window) * window;
      cost += std::max(
          0.0, std::min(marks[j].refused_at - before, before + window - marks[j].admitted_at));
    }
    best = std::min(best, {cost, boundary});
  }
  return best.second;
}

double ReopeningPeriod(const std::vector<Reopening>& marks) {
  std::vector<double> periods;
  for (size_t i = 1; i < marks.size(); ++i) {
    periods.push_back(marks[i].admitted_at - marks[i - 1].admitted_at);
  }
  double period = Quantile(periods, 0.3);
  for (size_t lag = 1; lag <= marks.size() / 2 && period > 0; lag *= 2) {
    periods.clear();
    for (size_t i = lag; i < marks.size(); i += 1 + marks.size() / 64) {
      const double span = marks[i].admitted_at - marks[i - lag].admitted_at;
      periods.push_back(span / std::max(1.0, std::round(span / period)));
    }
    period = Quantile(periods, 0.5);
  }
  return period;
}

bool ReopensOnTheClock(const Timeline& timeline, const std::vector<Reopening>& marks,
                       double window) {
  if (window < 5 * timeline.resolution) return false;
  const auto distance = [&](double at) {
    return std::abs(std::remainder(std::fmod(EpochSeconds(timeline.origin), window) + at, window));
  };
  std::vector<double> distances(marks.size());
  std::ranges::transform(marks, distances.begin(), distance, &Reopening::admitted_at);
  return Quantile(std::move(distances), 0.8) < window / 50 &&
         distance(timeline.arrivals.front().at) > window / 10;
}

}  // namespace throttlewatch
