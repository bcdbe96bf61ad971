// A caller's attempts as the limiter met them: in order of arrival, in seconds from the first line.
// Plain data and pure functions, linear in the number of attempts but for one sort.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "offline/inference/fit.h"

namespace throttlewatch {

// Which end of a request its line's time marks. A log does not say.
enum class StampedAt : uint8_t { kResponse, kRequest };

struct Arrival {
  double at;
  float duration;
  float retry_after;
  bool refused;
};

// One of the few refusals that stand for their run: its ends, and two between them.
struct Refusal {
  double at;
  size_t admitted_before;
  float retry_after;
  uint32_t run_size;
};

struct Timeline {
  size_t AdmittedBefore(double moment) const {
    return std::ranges::lower_bound(admitted, moment) - admitted.begin();
  }

  Time origin;            // a whole second
  double resolution = 0;  // of the lines' times
  StampedAt stamped = StampedAt::kResponse;
  std::vector<Arrival> arrivals;
  std::vector<double> admitted;
  std::vector<double> durations;  // of the admitted; empty unless nearly all have one
  std::vector<Refusal> sampled;
  size_t refusals = 0;
  size_t runs = 0;
};

// `attempts` must not be empty.
Timeline MakeTimeline(std::span<const TimedAttempt> attempts, StampedAt stamped);

// The same arrivals with the outcomes dealt out at random, the same way each time.
Timeline Shuffled(const Timeline& timeline);

// Whether refusals depend at all, beyond chance, on what came before them.
bool RefusalsFollowLoad(const Timeline& timeline);

// `values` must not be empty.
double Quantile(std::vector<double> values, double fraction);

}  // namespace throttlewatch
