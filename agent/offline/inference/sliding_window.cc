// The search for a sliding window. With a limit of N, such a limiter is closed until one window
// after the oldest of the last N admissions. So for a given N the window's length follows from the
// log, and only N has to be searched for. Scoring every N would take too long, so the search makes
// a short list from a sample of the refusals, and scores only those limits in full.
#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

// How many refusals the short list is made from, and how many of the limits that fit those best are
// on it. More of either would miss the true limit less often, and take longer.
constexpr size_t kRoughSample = 40;
constexpr size_t kLimitsTriedInFull = 4;

// One refusal from the middle of each of kRoughSample equal parts of the timeline's.
std::vector<SampledRefusal> SampleRefusals(const Timeline& timeline) {
  const size_t count = std::min(kRoughSample, timeline.sampled_refusals.size());
  std::vector<SampledRefusal> sample(count);
  for (size_t i = 0; i < count; ++i) {
    sample[i] =
        timeline.sampled_refusals[(2 * i + 1) * timeline.sampled_refusals.size() / (2 * count)];
  }
  return sample;
}

// A cheap score for ranking limits, which looks only at `sample`. It is not in seconds: it averages
// the square roots of the disagreements, so that a stray refusal does not dominate.
double RoughMisfit(const std::vector<double>& admitted, const std::vector<SampledRefusal>& sample,
                   size_t limit) {
  assert(limit < admitted.size());
  // No `limit` + 1 admissions fit in one window, so the shortest time that they took bounds its
  // length.
  double window = admitted[limit] - admitted[0];
  for (size_t i = 0; i < sample.size(); ++i) {
    const size_t evenly_spaced = limit + (admitted.size() - limit) * i / sample.size();
    const size_t next = std::clamp(sample[i].admitted_before, limit, admitted.size() - 1);
    window = std::min({window, admitted[evenly_spaced] - admitted[evenly_spaced - limit],
                       admitted[next] - admitted[next - limit]});
  }
  // This estimate is rough, so only a window that is far too short is ruled out here.
  if (window < kShortestWindow / 2) return kNoFit;
  double sum = 0;
  size_t judged = 0;
  for (const SampledRefusal& refusal : sample) {
    const size_t next = refusal.admitted_before;
    if (next < limit) continue;
    ++judged;
    // The refusal disagrees by how long after the window's reopening it came. But it may instead
    // have been logged too early, and belong after the next admission. The smaller error is taken.
    double off = refusal.at - admitted[next - limit] - window;
    if (next < admitted.size()) {
      off = std::min(off, std::max(admitted[next] - refusal.at,
                                   refusal.at - admitted[next + 1 - limit] - window));
    }
    sum += std::sqrt(std::max(off, 0.0));
  }
  return judged * 2 >= sample.size() ? sum / static_cast<double>(judged) : kNoFit;
}

// If `window` is the true length, every refusal has about the same number of admissions in the
// `window` before it, and that number is the limit. Returns nothing if the numbers vary. They must
// vary by under half of sqrt(N), since random traffic with no limiter varies by about sqrt(N).
std::optional<size_t> SteadyCount(const std::vector<double>& admitted,
                                  const std::vector<SampledRefusal>& sample, double window) {
  // The middle half of the counts, moved up a little because stray refusals give low ones.
  constexpr double kLowQuantile = 0.3;
  constexpr double kHighQuantile = 0.8;
  std::vector<double> counts;
  for (const SampledRefusal& refusal : sample) {
    const auto oldest = std::ranges::lower_bound(admitted, refusal.at - window) - admitted.begin();
    counts.push_back(static_cast<double>(refusal.admitted_before) - static_cast<double>(oldest));
  }
  const double usual = Median(counts);
  if (Quantile(counts, kHighQuantile) - Quantile(counts, kLowQuantile) > std::sqrt(usual) / 2)
    return std::nullopt;
  return static_cast<size_t>(usual);
}

// The limits that are worth scoring in full, in ascending order.
std::vector<size_t> ShortListOfLimits(const Timeline& timeline, size_t largest) {
  // Every limit up to this one is ranked. Above it the step grows in proportion, which bounds the
  // time.
  constexpr size_t kLimitsRankedOneByOne = 2000;
  // Under steady overload, 120 in two minutes fits as well as 60 in one. So the best limit is also
  // tried divided by 2, 3 and so on up to this. Each costs a pass over the timeline.
  constexpr size_t kLargestDivisor = 12;
  const std::vector<SampledRefusal> sample = SampleRefusals(timeline);
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t limit = kSmallestWindowLimit; limit <= largest;
       limit += 1 + limit / kLimitsRankedOneByOne) {
    const double rough = RoughMisfit(timeline.admitted, sample, limit);
    if (rough != kNoFit) ranked.emplace_back(rough, limit);
  }
  const size_t kept = std::min(kLimitsTriedInFull, ranked.size());
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<ptrdiff_t>(kept));
  std::vector<size_t> limits;
  for (size_t i = 0; i < kept; ++i) limits.push_back(ranked[i].second);
  for (size_t parts = 2; kept > 0 && parts <= kLargestDivisor; ++parts) {
    if (ranked[0].second % parts == 0) limits.push_back(ranked[0].second / parts);
  }
  for (const double window : kUsualWindows) {
    if (const auto count = SteadyCount(timeline.admitted, sample, window)) limits.push_back(*count);
  }
  std::ranges::sort(limits);
  limits.erase(std::unique(limits.begin(), limits.end()), limits.end());
  return limits;
}

}  // namespace

Candidate SlidingWindowOf(const Timeline& timeline, size_t limit) {
  const std::vector<double>& admitted = timeline.admitted;
  assert(limit > 0 && limit <= admitted.size());
  // Each entry is the oldest of the last `limit` admissions, so the best shift is the window's
  // length.
  std::vector<double> reopens_at(admitted.size());
  std::copy(admitted.begin(), admitted.end() - static_cast<ptrdiff_t>(limit - 1),
            reopens_at.begin() + static_cast<ptrdiff_t>(limit - 1));
  const auto [window, misfit] = BestShift(timeline, reopens_at, limit - 1);
  return {.kind = LimiterKind::kSlidingWindow,
          .limit = static_cast<double>(limit),
          .window = window,
          .misfit = misfit};
}

Candidate FitSlidingWindow(const Timeline& timeline) {
  // A multiple of the true limit can fit as well as the limit itself, so a clearly larger limit
  // replaces a smaller one only if it fits much better. Both values were tuned on simulations. The
  // first lies between a near miss (1) and the first multiple (2).
  constexpr double kClearlyLargerLimit = 1.4;
  constexpr double kTimesBetterForLargerLimit = 2.5;
  const auto largest = static_cast<size_t>(Real(timeline.admitted.size()) / kFewestFullWindows);
  Candidate best;
  for (const size_t limit : ShortListOfLimits(timeline, largest)) {
    if (limit < kSmallestWindowLimit || limit > largest) continue;
    const Candidate tried = SlidingWindowOf(timeline, limit);
    const double handicap =
        tried.limit > best.limit * kClearlyLargerLimit ? kTimesBetterForLargerLimit : 1;
    if (tried.window >= kShortestWindow && tried.misfit * handicap < best.misfit) best = tried;
  }
  return best;
}

}  // namespace throttlewatch
