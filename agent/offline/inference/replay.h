// Runs a timeline through the model of a candidate, as a check on the search that found it. Pure
// functions, of one pass each.
#pragma once

#include "offline/inference/candidate.h"

namespace throttlewatch {

struct Replay {
  size_t refusals = 0;
  // Whether it admits about as many as the provider did in every part of the timeline.
  bool holds_throughout = true;
};

// `candidate` is a window or a token bucket.
Replay ReplayThrough(const Timeline& timeline, const Candidate& candidate);

}  // namespace throttlewatch
