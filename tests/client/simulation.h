// Simulates a Pace that always has requests waiting, against a provider that lowers its limit
// partway through. It uses no threads and no real time: messages in flight are a list of events
// ordered by arrival. The same scenario always gives the same figures.
#pragma once

#include <cstdint>

namespace throttlewatch::client::test {

enum class LimiterKind { kFixedWindow, kSlidingWindow, kTokenBucket, kLeakyBucket };

// The rate-limit headers that the provider sends. Times are rounded up to whole seconds.
enum class Headers {
  kRemaining,  // remaining and reset on every response, and Retry-After on a refusal
  kOnlyRetryAfter,
  kNone,
};

struct Scenario {
  LimiterKind limiter;
  Headers headers;
  int64_t limit;  // requests a window, after the tightening
  int window_seconds;
  // Chooses the rest: the first limit, the starting rate, the number of workers, the latency, the
  // bucket's size and the moment of the tightening.
  uint64_t seed = 0;
  double max_tightening = 10;  // the first limit is from 2 to this many times `limit`
  double max_latency = 0.2;    // seconds
  // If above 0, the share refused is also measured over a moving window of this length, as the
  // status page shows it. The run is extended so that the window is full before the tightening.
  int page_seconds = 0;
};

// Each is a fraction, measured from the tightening to the end of the run.
struct Figures {
  double refused = 0;        // of the requests
  double used = 0;           // of the quota
  double worst_on_page = 0;  // the highest share refused in any window of `page_seconds`
};

Figures Simulate(const Scenario& scenario);

}  // namespace throttlewatch::client::test
