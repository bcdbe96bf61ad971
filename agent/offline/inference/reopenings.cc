#include "offline/inference/reopenings.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

// Two reopenings may be several windows apart, if the windows between them never filled. So one
// window's length or count is estimated by a low quantile of the gaps. The value was tuned on
// simulations: a lower one would pick up the short gaps that false reopenings leave.
constexpr double kOneWindowQuantile = 0.3;

}  // namespace

// Jitter mixes up admissions and refusals around the moments when a limiter closes and reopens, so
// most runs of refusals end with no real reopening. A run counts only if it lies in a long pause
// between admissions, or has a long series of admissions on each side.
std::vector<Reopening> FindReopenings(const Timeline& timeline) {
  // These say what is long, and were tuned on simulations. Stricter values miss real reopenings,
  // and looser ones let in false ones. A pause is long unless it is this many times shorter than
  // the pause that the median refusal is in.
  constexpr double kTimesShorterThanUsualPause = 3;
  // A series is long if it exceeds this share of one window's admissions.
  constexpr double kShareOfWindowInLongSeries = 0.6;
  const std::vector<double>& admitted = timeline.admitted;
  std::vector<Reopening> all;
  std::vector<std::pair<double, size_t>> pauses;  // the seconds, and the refusals in them
  size_t refusals = 0;
  for (const SampledRefusal& refusal : timeline.sampled_refusals) {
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
  const auto after_pause = [&](const Reopening& reopening) {
    return reopening.admitted_at - admitted[reopening.admitted_before - 1] >=
           usual->first / kTimesShorterThanUsualPause;
  };

  std::vector<double> counts;
  size_t previous = 0;
  for (const Reopening& reopening : all) {
    if (!after_pause(reopening)) continue;
    counts.push_back(static_cast<double>(reopening.admitted_before - previous));
    previous = reopening.admitted_before;
  }
  const auto long_series =
      static_cast<size_t>(Quantile(counts, kOneWindowQuantile) * kShareOfWindowInLongSeries);
  std::vector<Reopening> found;
  for (size_t i = 0; i < all.size(); ++i) {
    const size_t here = all[i].admitted_before;
    const size_t before = here - (found.empty() ? 0 : found.back().admitted_before);
    const size_t after = (i + 1 < all.size() ? all[i + 1].admitted_before : admitted.size()) - here;
    if (after_pause(all[i]) || std::min(before, after) > long_series) found.push_back(all[i]);
  }
  return found;
}

double LikeliestBoundary(const std::vector<Reopening>& reopenings, double window) {
  // Each sampled reopening is tried as the boundary against all the others, so the sample is small.
  constexpr size_t kMostSampled = 16;
  // The boundary goes one tick of the clock before an admission, which puts that in the new window.
  constexpr double kTickSeconds = 1e-6;
  assert(reopenings.size() >= kFewestReopenings);
  const size_t stride = 1 + reopenings.size() / kMostSampled;
  std::pair best(kNoFit, 0.0);
  for (size_t i = 0; i < reopenings.size(); i += stride) {
    const double boundary = reopenings[i].admitted_at - kTickSeconds;
    double cost = 0;
    for (size_t j = 0; j < reopenings.size(); j += stride) {
      const double before =
          boundary + std::floor((reopenings[j].admitted_at - boundary) / window) * window;
      cost += std::max(0.0, std::min(reopenings[j].refused_at - before,
                                     before + window - reopenings[j].admitted_at));
    }
    best = std::min(best, {cost, boundary});
  }
  return best.second;
}

double ReopeningPeriod(const std::vector<Reopening>& reopenings) {
  // Enough spans for a steady median, at a cost that does not grow with the log.
  constexpr size_t kMostSpans = 64;
  assert(reopenings.size() >= kFewestReopenings);
  std::vector<double> periods;
  for (size_t i = 1; i < reopenings.size(); ++i) {
    periods.push_back(reopenings[i].admitted_at - reopenings[i - 1].admitted_at);
  }
  double period = Quantile(periods, kOneWindowQuantile);
  // Refine it on reopenings that are 1, 2, 4 and more apart. The estimate so far says how many
  // windows a span holds, and dividing by that number divides the span's jitter too.
  for (size_t lag = 1; lag <= reopenings.size() / 2 && period > 0; lag *= 2) {
    periods.clear();
    for (size_t i = lag; i < reopenings.size(); i += 1 + reopenings.size() / kMostSpans) {
      const double span = reopenings[i].admitted_at - reopenings[i - lag].admitted_at;
      periods.push_back(span / std::max(1.0, std::round(span / period)));
    }
    period = Median(periods);
  }
  return period;
}

bool ReopensOnTheClock(const Timeline& timeline, const std::vector<Reopening>& reopenings,
                       double window) {
  // In a window of only a few ticks of the log's clock, every time is near a boundary.
  constexpr double kFewestTicksInWindow = 5;
  // This share of the reopenings must be within a fiftieth of a window of a round time, as one in
  // 25 would be by chance. The log must begin more than a tenth of a window from one. All three are
  // judgements, on the strict side because a yes settles a tie.
  constexpr double kShareOnTheClock = 0.8;
  constexpr double kPartsOfWindowForNear = 50;
  constexpr double kPartsOfWindowForFar = 10;
  assert(reopenings.size() >= kFewestReopenings);
  if (window < kFewestTicksInWindow * timeline.resolution) return false;
  const auto distance = [&](double at) {
    return std::abs(std::remainder(std::fmod(EpochSeconds(timeline.origin), window) + at, window));
  };
  std::vector<double> distances(reopenings.size());
  std::ranges::transform(reopenings, distances.begin(), distance, &Reopening::admitted_at);
  return Quantile(std::move(distances), kShareOnTheClock) < window / kPartsOfWindowForNear &&
         distance(timeline.arrivals.front().at) > window / kPartsOfWindowForFar;
}

}  // namespace throttlewatch
