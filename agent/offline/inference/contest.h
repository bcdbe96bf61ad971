// Sets the best candidate of each kind against chance and against the others. A pure function.
#pragma once

#include <vector>

#include "offline/inference/candidate.h"

namespace throttlewatch {

// A candidate, and the reading of the timestamps under which it fits best.
struct Contender {
  Candidate candidate;
  const Timeline* timeline = nullptr;
};

struct Contest {
  std::vector<Contender> leaders;  // none: nothing explains the refusals; several: a tie
  Candidate runner_up;             // the closest fit of another kind, if one leads alone
};

// `readings` are of the same attempts, and each has refusals. The result points into them.
Contest HoldContest(const std::vector<Timeline>& readings);

}  // namespace throttlewatch
