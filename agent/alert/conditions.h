// Tests each alert's condition against one snapshot, with the names, labels and thresholds of the
// shipped Prometheus rules. It says only what holds at that instant; evaluator.h decides when an
// alert fires and resolves. Pure functions.
#pragma once

#include "alert/alert.h"
#include "alert/options.h"
#include "count/snapshot.h"

namespace throttlewatch {

// In order from worst to best, so std::min gives the worse of two.
enum class Condition {
  kMet,
  kNear,  // not met, but close: it starts no alert, and a firing one resolves only after a delay
  kClear,
};

struct Observation {
  Condition condition;
  Evidence evidence;
};

using Observations = std::map<AlertLabels, Observation>;

// Returns an observation for each alert whose condition is met, and for each alert in `previous`
// whose callers are still in the snapshot.
Observations Examine(const Snapshot& snapshot, const Alerts& previous, const AlertOptions& options);

}  // namespace throttlewatch
