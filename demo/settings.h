// The demo's constants, its command-line settings and the counts that it reports. Plain data.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "common/time.h"

namespace throttlewatch::demo {

// The clients' names. Each is both a `service` label in the metrics and an account at the provider.
inline constexpr std::string_view kNaive = "naive";
inline constexpr std::string_view kResilient = "resilient";

// A task looks up its customer, and then creates a report.
inline constexpr std::string_view kLookUpApi = "customers.get";
inline constexpr std::string_view kCreateApi = "reports.create";
inline constexpr int kTasksPerSecond = 60;
inline constexpr int kCustomers = 20;

inline constexpr std::chrono::seconds kLimitWindow{2};
inline constexpr int kFirstLimit = 300;
inline constexpr int kTightLimit = 80;

struct Settings {
  int tasks() const { return seconds * kTasksPerSecond; }
  Duration tightens_after() const { return FromSeconds(seconds * 0.4); }

  std::string limiter = "fixed-window";
  bool sends_remaining = true;
  int seconds = 0;  // how long new tasks keep arriving
  bool json = false;
};

struct Counts {
  bool operator==(const Counts&) const = default;

  uint64_t tasks_done = 0;
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
};

}  // namespace throttlewatch::demo
