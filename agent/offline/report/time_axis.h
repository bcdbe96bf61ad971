// The one range of time that all of a report's charts share, with its long silences cut short. A
// "place" is a position on it, in percent of a chart's width. Pure functions.
#pragma once

#include <vector>

#include "offline/report/series.h"

namespace throttlewatch {

// A chart's whole width or height, in the percent that its coordinates use.
inline constexpr double kWholeChart = 100;

class TimeAxis {
 public:
  // A stretch of time that is drawn, between the silences that are not.
  struct Stretch {
    Time from;
    Time to;
    double place = 0;  // of `from`
  };

  // It covers all of these. One of them must have a bin.
  explicit TimeAxis(const std::vector<const Series*>& series);

  // No bar should be narrower than this.
  Duration step() const { return step_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }

  // A time in a silence is placed at the silence's start.
  double PlaceOf(Time time) const;

  // Round times, far enough apart for their labels.
  Duration tick_step() const { return tick_step_; }
  std::vector<Time> Ticks() const;

 private:
  std::vector<Stretch> stretches_;
  Duration step_{};
  Duration tick_step_{};
  double places_in_second_ = 0;
};

}  // namespace throttlewatch
