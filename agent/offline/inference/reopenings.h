// Finds the moments at which a limiter began to admit again after refusing. A fixed window restores
// its whole allowance at once, so these "reopenings" are its boundaries, and their spacing is its
// length. Pure functions, linear in the timeline apart from one sort.
#pragma once

#include <vector>

#include "offline/inference/timeline.h"

namespace throttlewatch {

// The last refusal of a run and the admission after it. The limiter reopened between the two.
struct Reopening {
  double refused_at;
  double admitted_at;
  size_t admitted_before;  // how many requests had been admitted until then
};

// In order of time. Runs of refusals that are probably due to jitter are left out.
std::vector<Reopening> FindReopenings(const Timeline& timeline);

// The functions below need this many reopenings, since it takes two to measure a window.
inline constexpr size_t kFewestReopenings = 2;

// The boundary from which steps of `window` come nearest to all the reopenings.
double LikeliestBoundary(const std::vector<Reopening>& reopenings, double window);

// The length of a window, in seconds, as the spacing of the reopenings shows it.
double ReopeningPeriod(const std::vector<Reopening>& reopenings);

// Whether the reopenings fall on round times of the clock, such as on the minute for a window of 60
// seconds. It is false if the caller also started on such a time, because any kind of window would
// then reopen on them.
bool ReopensOnTheClock(const Timeline& timeline, const std::vector<Reopening>& reopenings,
                       double window);

}  // namespace throttlewatch
