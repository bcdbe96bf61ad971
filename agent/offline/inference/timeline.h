// A caller's attempts as the provider's limiter saw them, which is the input of every search in
// this folder. A limiter decides when a request arrives, but a line is often written when the
// response has come. So a timeline moves each attempt to its estimated time of arrival, sorts the
// attempts by that, and indexes the admitted and the refused ones separately.
//
// Times are in seconds from `Timeline::origin`. Plain data and pure functions, linear in the number
// of attempts apart from one sort.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "offline/inference/fit.h"

namespace throttlewatch {

// No limiter is inferred from fewer admitted requests than this. The value is a judgement: a lower
// one would explain more short logs, but more of them by accident.
inline constexpr size_t kFewestAdmissions = 20;

// Whether a line's time is when the response came or when the request was sent. A log does not say
// which, so the inference builds a timeline for each and sees which fits better.
enum class StampedAt : uint8_t { kResponse, kRequest };

struct Arrival {
  double at;
  float duration;
  float retry_after;
  bool refused;
};

// A "run" is a series of refusals with no admission between them. A run can hold thousands that all
// show the same thing, so the searches look at no more than four of each: the first, the last and
// two between them.
struct SampledRefusal {
  double at;
  size_t admitted_before;  // how many; so also the index in Timeline::admitted of the next one
  float retry_after;
  uint32_t run_size;
};

struct Timeline {
  // How many requests were admitted before `moment`.
  size_t AdmittedBefore(double moment) const {
    return std::ranges::lower_bound(admitted, moment) - admitted.begin();
  }

  Time origin;            // the first line's time, rounded down to a whole second
  double resolution = 0;  // of the lines' times: a second or a millisecond
  StampedAt stamped = StampedAt::kResponse;
  std::vector<Arrival> arrivals;  // every attempt, in order of time
  std::vector<double> admitted;   // the times of those that were not refused
  std::vector<double> durations;  // one for each of `admitted`, or none if too few were logged
  std::vector<SampledRefusal> sampled_refusals;
  size_t refusals = 0;  // all of them, whether sampled or not
  size_t refusal_runs = 0;
};

// `attempts` must not be empty.
Timeline MakeTimeline(std::span<const TimedAttempt> attempts, StampedAt stamped);

// A timeline with the same arrival times, but with the outcomes and their durations reassigned at
// random. It shows how well a limiter fits by chance. The shuffle is the same on every call.
Timeline Shuffled(const Timeline& timeline);

// Whether refusals depend on the traffic before them by more than chance would explain. If they do
// not, as when an overloaded provider drops requests at random, there is no limiter to find.
bool RefusalsFollowLoad(const Timeline& timeline);

// The value that lies `fraction` of the way from the least (0) to the greatest (1). `values` must
// not be empty.
double Quantile(std::vector<double> values, double fraction);
double Median(std::vector<double> values);

}  // namespace throttlewatch
