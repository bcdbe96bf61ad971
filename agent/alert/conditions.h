// Which alerts' conditions a snapshot meets, with the shipped rules' names, labels and thresholds.
// Pure functions.
#pragma once

#include "alert/alert.h"
#include "alert/options.h"
#include "count/snapshot.h"

namespace throttlewatch {

enum class Condition {
  kMet,
  kNear,  // not met, but close enough that it may be again in a moment
  kClear,
};

struct Observation {
  Condition condition;
  Evidence evidence;
};

using Observations = std::map<AlertLabels, Observation>;

// Has each alert whose condition is met, and those of `previous` whose callers are still known.
Observations Examine(const Snapshot& snapshot, const Alerts& previous, const AlertOptions& options);

}  // namespace throttlewatch
