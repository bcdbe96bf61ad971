#include "offline/inference/candidate.h"

#include <algorithm>
#include <cassert>
#include <functional>
#include <numeric>

namespace throttlewatch {
namespace {

// A misfit ignores at most one isolated refusal for this many attempts, and for this many refusals.
// Both were tuned on simulations. Ignoring more would tolerate more stray refusals, but would also
// discard the ones that contradict a wrong limiter.
constexpr size_t kAttemptsPerIgnoredRefusal = 100;
constexpr size_t kRefusalsPerIgnoredRefusal = 15;

}  // namespace

Misfit::Misfit(const Timeline& timeline)
    : most_ignored_(std::min(timeline.arrivals.size() / kAttemptsPerIgnoredRefusal,
                             timeline.refusals / kRefusalsPerIgnoredRefusal)) {}

// Replaces the least of the worst, and restores their order.
void Misfit::Keep(double seconds) {
  worst_[0] = seconds;
  for (size_t i = 1; i < kWorstCounted; ++i) {
    if (worst_[i - 1] > worst_[i]) std::swap(worst_[i - 1], worst_[i]);
  }
}

double Misfit::Finish() {
  // The isolated refusals that disagree most are ignored, and the others count as usual.
  if (isolated_.size() > most_ignored_) {
    const auto counted = isolated_.begin() + static_cast<ptrdiff_t>(most_ignored_);
    std::nth_element(isolated_.begin(), counted, isolated_.end(), std::greater());
    std::for_each(counted, isolated_.end(), [this](double seconds) { Add(seconds); });
  }
  return std::accumulate(worst_.begin(), worst_.end(), 0.0) / kWorstCounted;
}

double MisfitOfClosedPeriods(const Timeline& timeline, const std::vector<double>& reopens_at,
                             size_t first, double shift) {
  const std::vector<double>& admitted = timeline.admitted;
  assert(reopens_at.size() == admitted.size());
  Misfit misfit(timeline);
  // An admission disagrees if it came before the limiter had reopened.
  for (size_t i = first; i + 1 < admitted.size(); ++i) {
    misfit.Add(reopens_at[i] + shift - admitted[i + 1]);
  }
  // A refusal disagrees by its distance from the nearest closed period. That need not be the period
  // of the admission before it, because jitter can log a refusal ahead of the admission that caused
  // it. The nearest is the first period whose middle is after the refusal, or the one before that.
  size_t period = first;
  for (const SampledRefusal& refusal : timeline.sampled_refusals) {
    if (refusal.admitted_before <= first) continue;
    const auto distance = [&](size_t i) {
      return std::max(admitted[i] - refusal.at, refusal.at - reopens_at[i] - shift);
    };
    while (period + 1 < admitted.size() &&
           admitted[period] + reopens_at[period] + shift < 2 * refusal.at) {
      ++period;
    }
    misfit.Add(refusal, std::min(distance(period), distance(period > first ? period - 1 : period)));
  }
  return misfit.Finish();
}

ShiftFit BestShift(const Timeline& timeline, const std::vector<double>& reopens_at, size_t first) {
  // Moving half of the misfit over to the admissions would balance the two sides. A little more
  // than half was chosen by tuning on simulations.
  constexpr double kShareMovedToAdmissions = 0.6;
  assert(reopens_at.size() == timeline.admitted.size());
  // Start with the largest shift that no admission contradicts, which leaves all the misfit with
  // the refusals. Then try a larger one, since the admissions' times have jitter too.
  double largest_shift = kNoFit;
  for (size_t i = first; i + 1 < reopens_at.size(); ++i) {
    largest_shift = std::min(largest_shift, timeline.admitted[i + 1] - reopens_at[i]);
  }
  if (largest_shift == kNoFit) return {0, kNoFit};
  const double one_sided = MisfitOfClosedPeriods(timeline, reopens_at, first, largest_shift);
  const double balanced_shift = largest_shift + one_sided * kShareMovedToAdmissions;
  const double balanced = MisfitOfClosedPeriods(timeline, reopens_at, first, balanced_shift);
  if (one_sided <= balanced) return {largest_shift, one_sided};
  return {balanced_shift, balanced};
}

}  // namespace throttlewatch
