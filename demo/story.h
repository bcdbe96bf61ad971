// The demo's numbers, and its arguments. Plain data.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/time.h"

namespace throttlewatch::demo {

// Each names a client's service in the metrics, and its account with the provider.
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

struct Story {
  int tasks() const { return seconds * kTasksPerSecond; }
  Duration tightens_after() const { return FromSeconds(seconds * 0.4); }

  std::string limiter = "fixed-window";
  bool sends_remaining = true;
  int seconds = 0;  // for which tasks arrive
  bool json = false;
};

struct Counts {
  bool operator==(const Counts&) const = default;

  uint64_t tasks_done = 0;
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
};

// Empty if it printed the help. Throws UserError.
std::optional<Story> ReadArguments(std::span<char*> arguments);

}  // namespace throttlewatch::demo
