// A sliding window of N is closed until one window after the Nth admission back.
#include <algorithm>
#include <cmath>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

constexpr size_t kRoughSample = 40;
constexpr size_t kLimitsTriedInFull = 4;

std::vector<Refusal> SampleRefusals(const Timeline& timeline) {
  const size_t count = std::min(kRoughSample, timeline.sampled.size());
  std::vector<Refusal> sample(count);
  for (size_t i = 0; i < count; ++i) {
    sample[i] = timeline.sampled[(2 * i + 1) * timeline.sampled.size() / (2 * count)];
  }
  return sample;
}

// A stand-in for the misfit whose cost does not grow with the timeline.
double RoughMisfit(const std::vector<double>& admitted, const std::vector<Refusal>& sample,
                   size_t limit) {
  double window = admitted[limit] - admitted[0];
  for (size_t i = 0; i < sample.size(); ++i) {
    const size_t spread = limit + (admitted.size() - limit) * i / sample.size();
    const size_t next = std::clamp(sample[i].admitted_before, limit, admitted.size() - 1);
    window = std::min({window, admitted[spread] - admitted[spread - limit],
                       admitted[next] - admitted[next - limit]});
  }
  if (window < kShortestWindow / 2) return kNoFit;
  double sum = 0;
  size_t judged = 0;
  for (const Refusal& refusal : sample) {
    const size_t next = refusal.admitted_before;
    if (next < limit) continue;
    ++judged;
    double off = refusal.at - admitted[next - limit] - window;
    if (next < admitted.size()) {
      off = std::min(off, std::max(admitted[next] - refusal.at,
                                   refusal.at - admitted[next + 1 - limit] - window));
    }
    sum += std::sqrt(std::max(off, 0.0));
  }
  return judged * 2 >= sample.size() ? sum / static_cast<double>(judged) : kNoFit;
}

// The limit, if refusals find much the same number of admissions in the `window` before them.
std::optional<size_t> SteadyCount(const std::vector<double>& admitted,
                                  const std::vector<Refusal>& sample, double window) {
  std::vector<double> counts;
  for (const Refusal& refusal : sample) {
    const auto oldest = std::ranges::lower_bound(admitted, refusal.at - window) - admitted.begin();
    counts.push_back(static_cast<double>(refusal.admitted_before) - static_cast<double>(oldest));
  }
  const double usual = Quantile(counts, 0.5);
  if (Quantile(counts, 0.8) - Quantile(counts, 0.3) > std::sqrt(usual) / 2) return std::nullopt;
  return static_cast<size_t>(usual);
}

}  // namespace

Candidate SlidingWindowOf(const Timeline& timeline, size_t limit) {
  const std::vector<double>& admitted = timeline.admitted;
  std::vector<double> opens(admitted.size());
  std::copy(admitted.begin(), admitted.end() - static_cast<ptrdiff_t>(limit - 1),
            opens.begin() + static_cast<ptrdiff_t>(limit - 1));
  const auto [window, misfit] = BestShift(timeline, opens, limit - 1);
  return {.kind = LimiterKind::kSlidingWindow,
          .limit = static_cast<double>(limit),
          .window = window,
          .misfit = misfit};
}

Candidate FitSlidingWindow(const Timeline& timeline) {
  const std::vector<Refusal> sample = SampleRefusals(timeline);
  // With under two and a half windows to explain, some limit would fit anything.
  const size_t largest = timeline.admitted.size() * 2 / 5;
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t limit = 2; limit <= largest; limit += 1 + limit / 2000) {
    const double rough = RoughMisfit(timeline.admitted, sample, limit);
    if (rough != kNoFit) ranked.emplace_back(rough, limit);
  }
  const size_t kept = std::min(kLimitsTriedInFull, ranked.size());
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<ptrdiff_t>(kept));
  std::vector<size_t> limits;
  for (size_t i = 0; i < kept; ++i) limits.push_back(ranked[i].second);
  for (size_t parts = 2; kept > 0 && parts <= 12; ++parts) {
    if (ranked[0].second % parts == 0) limits.push_back(ranked[0].second / parts);
  }
  for (const double window : kUsualWindows) {
    if (const auto count = SteadyCount(timeline.admitted, sample, window)) limits.push_back(*count);
  }
  std::ranges::sort(limits);
  limits.erase(std::unique(limits.begin(), limits.end()), limits.end());

  Candidate best;
  for (const size_t limit : limits) {
    if (limit < 2 || limit > largest) continue;
    const Candidate tried = SlidingWindowOf(timeline, limit);
    // Under steady overload, twice the limit in twice the window fits as well.
    const double handicap = tried.limit > best.limit * 1.4 ? 2.5 : 1;
    if (tried.window >= kShortestWindow && tried.misfit * handicap < best.misfit) best = tried;
  }
  return best;
}

}  // namespace throttlewatch
