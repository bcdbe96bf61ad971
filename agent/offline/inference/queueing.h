// Finds a leaky bucket from the requests' durations. A leaky bucket queues requests and serves them
// at an even rate, so it shows as latency even where it refuses nothing.
//
// The pace of responses while requests are slow gives a first estimate of the rate. The admitted
// requests are then replayed through a queue that drains at that rate, which predicts a delay for
// each. If those delays account for most of the variation in the logged durations, the provider has
// such a queue. Pure functions, of a bounded number of passes over the timeline.
#pragma once

#include <limits>
#include <optional>

#include "offline/inference/timeline.h"

namespace throttlewatch {

// The quantiles that stand for the quickest and the slowest request. They leave out 1% at each end,
// so that a cached response or a timeout does not set the scale.
inline constexpr double kQuickestQuantile = 0.01;
inline constexpr double kSlowestQuantile = 0.99;

// How the durations compare with the delays of a queue that drains at `rate`.
struct QueueFit {
  double rate = 0;
  // The share of the durations' variance that goes away when the delays are subtracted from them.
  // It is 1 for a perfect fit, and negative if subtracting makes them vary more.
  double explained = 0;
  double slope = 0;        // by least squares: seconds of duration for each second of delay
  double slope_error = 0;  // its standard error
  double shortest_delay = std::numeric_limits<double>::infinity();
  double longest_delay = 0;
  double idle_share = 0;  // the share of the requests that found the queue empty
};

// A quick test, which needs no rate, for either of two signs of a queue. One is that each duration
// is close to the one before it. The other is that responses keep the order of their requests,
// although durations vary enough to reorder them. Ordinary latency shows neither sign. The timeline
// must have durations.
bool LooksQueued(const Timeline& timeline);

// Replays the timeline, which must have durations, through a queue that drains at `rate` a second.
QueueFit QueueOf(const Timeline& timeline, double rate);

// The queue that explains the durations, if there is one.
std::optional<QueueFit> FindQueue(const Timeline& timeline);

}  // namespace throttlewatch
