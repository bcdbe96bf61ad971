// The moments at which a closed spell ended. A fixed window reopens all at once, so these are its
// boundaries. Pure functions, at most linear in the timeline but for one sort.
#pragma once

#include <vector>

#include "offline/inference/timeline.h"

namespace throttlewatch {

// A boundary lies between these two moments.
struct Reopening {
  double refused_at;
  double admitted_at;
  size_t admitted_before;
};

std::vector<Reopening> FindReopenings(const Timeline& timeline);

// The rest need two marks or more.

// The moment whose multiples of `window` come nearest to the marks.
double LikeliestBoundary(const std::vector<Reopening>& marks, double window);

// Their spacing, made more exact over ever more windows.
double ReopeningPeriod(const std::vector<Reopening>& marks);

// Whether they fall on the clock's multiples of `window`, though the log does not begin on one.
bool ReopensOnTheClock(const Timeline& timeline, const std::vector<Reopening>& marks,
                       double window);

}  // namespace throttlewatch
