// The tally's limits. Plain data.
#pragma once

#include <cstddef>

#include "common/time.h"

namespace throttlewatch {

struct TallyOptions {
  // Queues and caches each have the same two limits as callers.
  size_t max_callers = 2000;
  size_t max_callers_per_service = 1000;
  size_t max_codes = 16;      // status codes for each caller
  size_t max_dimensions = 8;  // quotas for each caller
  size_t max_remembered_refusals = 16384;
  Duration idle_after = std::chrono::hours(1);    // a row this quiet may be evicted for a new one
  Duration forget_after = std::chrono::days(35);  // a row this quiet is always removed
  Duration alert_window = std::chrono::minutes(5);
};

}  // namespace throttlewatch
