// The common rate limiters, as a provider runs them. One thread per object, and time is passed in
// and must not go back. A sliding window holds up to `limit` times; the rest use fixed memory.
// Every limit and window must be above zero.
#pragma once

#include <cstdint>
#include <deque>
#include <variant>

#include "common/time.h"

namespace throttlewatch {

// A limiter's answer to one request. A refused request uses up nothing.
struct Admission {
  bool admitted = false;
  int64_t remaining = 0;   // how many more would be admitted now
  Duration reset{};        // until the whole allowance is back
  Duration retry_after{};  // if refused: until one would be admitted
  Duration delay{};        // if admitted: how long it queues before it is served
};

// `limit` requests in each window.
class FixedWindow {
 public:
  // Windows begin at `origin` and at every multiple of `window` before and after it.
  FixedWindow(int64_t limit, Duration window, Time origin = Time{})
      : limit_(limit), window_(window), end_(origin) {}

  // A window begins with the first request after the last one ended, as with a key that expires.
  static FixedWindow FromFirstRequest(int64_t limit, Duration window);

  Admission Admit(Time now);
  void SetLimit(int64_t limit) { limit_ = limit; }

 private:
  int64_t limit_;
  Duration window_;
  Time end_;
  int64_t used_ = 0;
  bool aligned_ = true;
};

// `limit` requests in any span of `window`.
class SlidingWindow {
 public:
  SlidingWindow(int64_t limit, Duration window) : limit_(limit), window_(window) {}

  Admission Admit(Time now);
  void SetLimit(int64_t limit) { limit_ = limit; }

 private:
  int64_t limit_;
  Duration window_;
  std::deque<Time> admitted_;
};

// Gains `limit` tokens a window, evenly, and holds at most `burst`. It starts full.
class TokenBucket {
 public:
  TokenBucket(int64_t limit, Duration window, int64_t burst)
      : limit_(limit), window_(window), burst_(burst) {}

  Admission Admit(Time now);
  // The burst changes in proportion.
  void SetLimit(int64_t limit);

 private:
  friend class LeakyBucket;

  double Interval() const;  // seconds a token

  int64_t limit_;
  Duration window_;
  int64_t burst_;
  double spent_ = 0;  // tokens missing at `last_`
  Time last_{};
};

// Serves `limit` requests a window, evenly. Up to `queue` more wait their turn.
class LeakyBucket {
 public:
  LeakyBucket(int64_t limit, Duration window, int64_t queue) : places_(limit, window, queue + 1) {}

  Admission Admit(Time now);
  // The queue changes in proportion.
  void SetLimit(int64_t limit) { places_.SetLimit(limit); }

 private:
  TokenBucket places_;
};

// Any of them, for code that chooses at run time.
using Limiter = std::variant<FixedWindow, SlidingWindow, TokenBucket, LeakyBucket>;

Admission Admit(Limiter& limiter, Time now);
void SetLimit(Limiter& limiter, int64_t limit);

}  // namespace throttlewatch
