// A provider, a caller and its log, simulated from a seed. It shares no code with the limiter
// models or the inference, and gives the same log on every platform. Pure functions.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "offline/inference/fit.h"

namespace throttlewatch::test {

// The standard distributions differ between libraries; the engine does not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double Between(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
  }
  double LogBetween(double low, double high) { return low * std::pow(high / low, Between(0, 1)); }
  double Exponential(double mean) { return -mean * std::log(1 - Between(0, 1)); }
  bool Chance(double probability) { return Between(0, 1) < probability; }
  size_t Below(size_t count) { return engine_() % count; }

 private:
  std::mt19937_64 engine_;
};

enum class Load : uint8_t { kPoisson, kBursty, kClosedLoop, kSteady };
enum class Retries : uint8_t { kNone, kBackoff, kRetryAfter };

struct Scenario {
  uint64_t seed = 0;

  LimiterKind kind = LimiterKind::kFixedWindow;  // kUnidentified: it refuses at random
  double limit = 60;                             // a window, or in flight
  double window = 60;
  double burst = 20;
  bool from_first_request = false;  // a fixed window that is not on the clock
  double later_limit_share = 1;     // what is left of the limit in the second half
  double stray_refusals = 0;        // the share of requests refused for no reason
  double latency = 0.1;
  bool sends_retry_after = false;

  Load load = Load::kPoisson;
  double overload = 2;  // offered over allowed, while busy
  Retries retries = Retries::kNone;
  double unlogged_seconds = 0;  // of traffic before the log begins
  double logged_seconds = 600;

  double jitter = 0;  // each line's time is out by up to this much, either way
  bool whole_seconds = false;
  bool stamps_request = false;
  bool logs_duration = true;

  // Requests a second that the provider can sustain.
  double Capacity() const { return limit / (kind == LimiterKind::kConcurrency ? latency : window); }
  std::string Describe() const;
};

// Any of the five kinds in turn, with everything else drawn at random.
Scenario RandomScenario(uint64_t seed);

std::vector<TimedAttempt> Simulate(const Scenario& scenario);

}  // namespace throttlewatch::test
