// What one event adds to each counter, after leaving out whatever earlier lines about the same
// attempt have already counted. The matcher fills it in and the tally applies it. Plain data.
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
  // How many times to count the event's tokens, duration, Retry-After and batch size, if it has
  // them. Each is 0 if an earlier line gave that value for the same attempt.
  uint64_t token_counts = 0;
  uint64_t durations = 0;
  uint64_t retry_afters = 0;
  uint64_t batches = 0;
  // Refusals that an earlier line counted under the default quota dimension, and that no snapshot
  // has shown yet. If this event names a dimension, they move to it.
  uint64_t in_default_dimension = 0;
  // For a retry that a request id ties to a refusal: when that refusal was logged, if it had a
  // timestamp, and its Retry-After period.
  Time refused_at = kNoTime;
  Duration told_to_wait{};
  bool is_of_refusal = false;  // this line, or another about the same attempt, says it was refused
};

}  // namespace throttlewatch
