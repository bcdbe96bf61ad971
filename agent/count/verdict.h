// How much of an event is new, once the lines before it are taken into account. Plain data.
#pragma once

#include <cstdint>

#include "common/time.h"

namespace throttlewatch {

// Each number is at most the event's count.
struct Verdict {
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
  uint64_t retries = 0;
  uint64_t early_retries = 0;
  uint64_t out_of_credit = 0;
  uint64_t given_up = 0;
  uint64_t token_counts = 0;
  uint64_t durations = 0;
  uint64_t retry_afters = 0;
  uint64_t batches = 0;
  // Refusals that their first line left under the default dimension, and that nobody has seen
  // there.
  uint64_t misfiled = 0;
  // Of the refusal that this attempt retries, where an id ties the two and the first had a time.
  Time refused_at = kNoTime;
  Duration told_to_wait{};
  bool is_of_refusal = false;  // by its own account, or by that of another line for its attempt
};

}  // namespace throttlewatch
