// Infers which limiter refused a caller, from nothing but the times, durations and outcomes of the
// caller's attempts. This is the folder's entry point. A pure function; its time and memory are
// bounded by kMaxFitAttempts.
//
//   1. Estimate when each request reached the provider (timeline.h).
//   2. If the durations rise and fall as the waits in a queue would, it is a leaky bucket
//      (queueing.h).
//   3. Give up if the refusals are too few, or do not depend on the caller's traffic.
//   4. For each other kind, search for the limit that best explains the outcomes (candidate.h).
//   5. Compare those candidates with chance and with each other (contest.h).
//   6. If the winner is a window or a bucket, check it by replaying the attempts through it
//   (replay.h). If it is a bucket, decide
//      which kind (bucket_kind.h).
//
// A wrong limit misleads more than none does, so a step that is in doubt answers kUnidentified and
// says why. Many thresholds in this folder were tuned on simulations. After changing one, run
// accuracy_tests and update the table in docs/limiters.md.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/number.h"
#include "common/time.h"

namespace throttlewatch {

// At most this many consecutive attempts are read, which keeps one fit to tens of milliseconds.
inline constexpr size_t kMaxFitAttempts = 50'000;

struct TimedAttempt {
  Time at;                    // the line's time, whether of the request or of its response
  float duration_seconds;     // NaN if unknown
  float retry_after_seconds;  // NaN if unknown
  bool refused;
};

enum class LimiterKind : uint8_t {
  kFixedWindow,
  kSlidingWindow,
  kTokenBucket,
  kLeakyBucket,
  kConcurrency,
  kUnidentified,
};

constexpr std::string_view LimiterName(LimiterKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"fixed_window", "sliding_window", "token_bucket", "leaky_bucket", "concurrency", "unknown"});
  return kNames[static_cast<size_t>(kind)];
}

// A number is NaN where it does not apply to the kind. For kUnidentified, all of them are NaN.
struct LimiterFit {
  LimiterKind kind = LimiterKind::kUnidentified;
  double limit = kUnknown;           // requests in each window; for concurrency, requests in flight
  double window_seconds = kUnknown;  // NaN for concurrency
  double burst = kUnknown;           // what a bucket admits at once
  double safe_per_second = kUnknown;
  std::string evidence;  // one sentence: why this kind, or why none
};

// `attempts` are one caller's, in order of line time, with none left out between them.
LimiterFit InferLimiter(std::span<const TimedAttempt> attempts);

}  // namespace throttlewatch
