// The thresholds here were tuned on simulations. They leave a gap between the two kinds in which
// the verdict is kCannotTell. A narrower gap would give more answers, and more wrong ones.
#include "offline/inference/bucket_kind.h"

#include <algorithm>
#include <cassert>

namespace throttlewatch {
namespace {

// Two requests at once are the least that can be called a burst.
constexpr double kSmallestBurst = 2;

// Whether the durations are too short or too alike for a burst of this size to have queued. The
// last of a burst of 20 would wait 19 intervals more than the first, an interval being 1 / rate.
bool DurationsRuleOutQueue(double burst, double quickest_intervals, double slowest_intervals) {
  // The burst must be well beyond what the durations allow, since both are estimates.
  constexpr double kSpareRequests = 4;
  constexpr double kTimesTheRange = 2;
  return slowest_intervals < 1 ||
         burst > kSpareRequests + kTimesTheRange * (slowest_intervals - quickest_intervals);
}

// Judges by QueueFit::slope, which is about 1 for a leaky bucket and about 0 for a token bucket.
BucketKind KindBySlope(const QueueFit& queue, double burst, double quickest_intervals) {
  // The slope's confidence interval reaches this many standard errors down, and up.
  constexpr double kErrorsBelow = 4;
  constexpr double kErrorsAbove = 3;
  const double least_slope = queue.slope - kErrorsBelow * queue.slope_error;
  const double greatest_slope = queue.slope + kErrorsAbove * queue.slope_error;

  // If even the quickest request took several intervals, the queue may never have emptied. Its
  // length then varies little and jitter flattens the slope, so a lower one is accepted.
  constexpr double kIntervalsOfStandingQueue = 3;
  constexpr double kLeastSlopeOfStandingQueue = 0.15;
  constexpr double kLeastSlopeOfQueue = 0.4;
  // Durations that rise much faster than the delay have some other cause.
  constexpr double kGreatestSlopeOfQueue = 1.5;
  const double needed = quickest_intervals > kIntervalsOfStandingQueue ? kLeastSlopeOfStandingQueue
                                                                       : kLeastSlopeOfQueue;
  if (least_slope > needed && queue.slope < kGreatestSlopeOfQueue) return BucketKind::kLeaky;

  // For a token bucket, the slope must be consistent with 0 and well short of 1. If every request
  // took many intervals, a queue that was always full could be hiding in the durations.
  constexpr double kGreatestSlopeWithoutQueue = 0.6;
  constexpr double kIntervalsThatCouldHideQueue = 20;
  const bool shows_no_queue = least_slope < 0 && greatest_slope < kGreatestSlopeWithoutQueue &&
                              burst >= kSmallestBurst &&
                              quickest_intervals < kIntervalsThatCouldHideQueue;
  return shows_no_queue ? BucketKind::kToken : BucketKind::kCannotTell;
}

}  // namespace

BucketVerdict ClassifyBucket(const Timeline& timeline, const Candidate& bucket) {
  assert(bucket.kind == LimiterKind::kTokenBucket);
  // The burst that is left if the times at both of its ends are wrong by the misfit.
  const double sure_burst = bucket.burst - 2 * bucket.misfit * bucket.Rate();
  if (timeline.durations.empty()) {
    // A leaky bucket's responses come at an even pace, so a burst of lines suggests a token bucket.
    return {sure_burst >= kSmallestBurst ? BucketKind::kToken : BucketKind::kCannotTell};
  }
  const double slowest = Quantile(timeline.durations, kSlowestQuantile) * bucket.Rate();
  const double quickest = std::ranges::min(timeline.durations) * bucket.Rate();
  if (DurationsRuleOutQueue(sure_burst, quickest, slowest)) return {BucketKind::kToken};
  const QueueFit queue = QueueOf(timeline, bucket.Rate());
  return {KindBySlope(queue, sure_burst, quickest), queue};
}

}  // namespace throttlewatch
