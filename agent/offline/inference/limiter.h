// Working models of the common rate limiters, as a provider runs them. The inference replays logs
// through them, and the demo and the tests use them as providers. Each object belongs to one
// thread. Time is passed in, and must not go back. A sliding window holds up to `limit` times, and
// the others use fixed memory. Every limit and window must be above zero.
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

// Each request takes a token. The bucket gains `limit` tokens in each window, at an even pace, and
// holds at most `burst`. It starts full.
class TokenBucket {
 public:
  TokenBucket(int64_t limit, Duration window, int64_t burst)
      : limit_(limit), window_(window), burst_(burst) {}

  Admission Admit(Time now);
  // The burst changes in proportion.
  void SetLimit(int64_t limit);

 private:
  friend class LeakyBucket;

  double Interval() const;  // the seconds that it takes to gain one token

  int64_t limit_;
  Duration window_;
  int64_t burst_;
  double spent_ = 0;  // tokens missing at `last_`
  Time last_{};
};

// Serves `limit` requests in each window, at an even pace. Up to `queue` more wait their turn.
class LeakyBucket {
 public:
  LeakyBucket(int64_t limit, Duration window, int64_t queue) : places_(limit, window, queue + 1) {}

  Admission Admit(Time now);
  // The queue changes in proportion.
  void SetLimit(int64_t limit) { places_.SetLimit(limit); }

 private:
  TokenBucket places_;
};

// A bucket's limit is a whole number, so a rate such as 2.37 a second is modelled as this many
// requests in the window that WindowForRate gives. A large number makes the window long, so that
// rounding it to microseconds hardly changes the rate.
inline constexpr int64_t kLimitForAnyRate = 1000;
Duration WindowForRate(double per_second);

// Any of the limiters, for code that chooses at run time.
using Limiter = std::variant<FixedWindow, SlidingWindow, TokenBucket, LeakyBucket>;

Admission Admit(Limiter& limiter, Time now);
void SetLimit(Limiter& limiter, int64_t limit);

}  // namespace throttlewatch
