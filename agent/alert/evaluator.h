// Decides which alerts are pending, firing and resolved. Pure functions.
#pragma once

#include <vector>

#include "alert/alert.h"
#include "alert/options.h"
#include "count/snapshot.h"

namespace throttlewatch {

struct Evaluation {
  Alerts alerts;
  std::vector<Alert> changes;  // those that have just fired, been resolved or ceased to be withheld
  bool worth_saving = false;   // more than the evidence has changed
};

// The time is the snapshot's. Nothing is resolved before `blind_until`: after a restart, an empty
// window is no good news.
Evaluation Evaluate(const Snapshot& snapshot, const Alerts& previous, const AlertOptions& options,
                    Time blind_until = kNoTime);

// Nothing is being counted, so the other alerts stay as they are, and one names the stuck input.
// The next Evaluate resolves it.
Evaluation EvaluateWhileStuck(const std::string& input, const Alerts& previous, Time now);

}  // namespace throttlewatch
