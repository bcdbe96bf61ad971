// Finds a leaky bucket by its delays, which show even where it refuses nothing. Pure functions, of
// a few passes over a timeline that has durations.
#pragma once

#include <limits>
#include <optional>

#include "offline/inference/timeline.h"

namespace throttlewatch {

// How the durations compare with the delays of a queue that drains at `rate`.
struct QueueFit {
  double rate = 0;
  double explained = 0;  // the share of the durations' variance; negative if it adds to it
  double slope = 0;      // seconds of duration for each second of delay
  double slope_error = 0;
  double shortest_delay = std::numeric_limits<double>::infinity();
  double longest_delay = 0;
  double idle_share = 0;  // of requests, that meet an empty queue
};

// In a queue, each wait is much like the one before it, or else responses keep their order though
// waits vary by more than their spacing. Plain latency does neither.
bool LooksQueued(const Timeline& timeline);

QueueFit QueueOf(const Timeline& timeline, double rate);

// A queue, if durations rise and fall as its length would.
std::optional<QueueFit> FindQueue(const Timeline& timeline);

}  // namespace throttlewatch
