// Finds the moment when a caller began to be refused although its traffic had not grown. That is
// how a lowered limit shows in a log whose responses do not state the limit. A pure function.
#pragma once

#include <optional>

#include "offline/report/report.h"

namespace throttlewatch {

// The start of the refusals, and the traffic on each side of it. Rates are per second. A call is
// counted once however often it was tried.
struct Onset {
  Time at = kNoTime;
  Time ended = kNoTime;      // set only if traffic went on well after the last refusal
  double clean_seconds = 0;  // from the caller's first line until `at`
  double calls_before = 0;
  double calls_after = 0;
  double accepted_after = 0;
  double ratio_after = 0;  // the share of requests that were refused
};

// Returns nothing if there was no clean start, or if something other than a lowered limit would
// explain the refusals.
std::optional<Onset> FindOnset(const Report& report, const CallerAnalysis& analysis);

}  // namespace throttlewatch
