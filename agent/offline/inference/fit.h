// Infers which limiter refused a caller from the caller's own timeline. A pure function; its time
// and memory are bounded by kMaxFitAttempts.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/number.h"
#include "common/time.h"

namespace throttlewatch {

// Of a longer timeline, only a stretch of this length is read.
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

// Each number is NaN where it does not apply, and all are for an unknown kind.
struct LimiterFit {
  LimiterKind kind = LimiterKind::kUnidentified;
  double limit = kUnknown;           // requests a window; for concurrency, requests in flight
  double window_seconds = kUnknown;  // NaN for concurrency
  double burst = kUnknown;           // what a bucket admits at once
  double safe_per_second = kUnknown;
  std::string evidence;  // one sentence: why this kind, or why none
};

// `attempts` are one caller's, in order of line time, with none left out between them.
LimiterFit InferLimiter(std::span<const TimedAttempt> attempts);

}  // namespace throttlewatch
