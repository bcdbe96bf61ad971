// Chooses among the kinds of limiter. Each kind's search returns its best candidate even if that
// kind is the wrong one, so the candidates have to be compared. That comparison is the "contest",
// and it goes by their misfits, which candidate.h defines. A pure function.
//
//   1. Find the best candidate of each kind, and rank them by misfit.
//   2. Take the first that fits the real outcomes much better than it fits shuffled ones. This is
//      the favourite. If there is none, no limiter explains the refusals.
//   3. Keep the favourite, and each candidate after it that it does not beat and that also does
//      better than chance. These are the finalists.
//   4. A finalist that beats all the others wins. If none does, the result is a tie.
//
// One candidate beats another if its misfit is clearly smaller. Where the misfits are close, the
// pattern of the admissions or the provider's Retry-After can decide.
#pragma once

#include <vector>

#include "offline/inference/candidate.h"

namespace throttlewatch {

// The best candidate of one kind, and the timeline on which it scored best.
struct Contender {
  Candidate candidate;
  const Timeline* timeline = nullptr;
};

struct ContestResult {
  // The winner alone if there is one, or else the finalists that tied. None means that nothing
  // explains the refusals.
  std::vector<Contender> finalists;
  // If there is a winner, the candidate of another kind that has the smallest misfit.
  Candidate runner_up;
};

// `timelines` hold the same attempts, one for each value of StampedAt that is possible. Each must
// have admissions and refusals. The result points into them.
ContestResult HoldContest(const std::vector<Timeline>& timelines);

}  // namespace throttlewatch
