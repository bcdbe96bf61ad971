// An independent check on the candidate that won. Its misfit came from following the admissions in
// the log. Here a working limiter (limiter.h) is given the same arrivals and makes its own
// decisions. The log is divided into parts, and in each the limiter must admit about as many as the
// provider did. That catches a limit which changed partway through. A pure function, of one pass.
#pragma once

#include "offline/inference/candidate.h"

namespace throttlewatch {

struct Replay {
  size_t refusals = 0;  // by the model
  // Whether it admits about as many as the provider did in every part of the timeline.
  bool holds_throughout = true;
};

// `candidate` is a window or a token bucket.
Replay ReplayThrough(const Timeline& timeline, const Candidate& candidate);

}  // namespace throttlewatch
