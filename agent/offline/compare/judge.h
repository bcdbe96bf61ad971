// One caller's two sides, and what is to be said of their differences. Pure functions.
#pragma once

#include <map>

#include "count/limit_history.h"
#include "offline/compare/compare.h"
#include "offline/compare/statistics.h"

namespace throttlewatch {

struct Limits {
  double last = kUnknown;
  LimitHistory history;
};

// What one caller, or several, did on one side.
struct Side {
  void Append(const Side& other);

  Sample refused;  // 0 or 1 for each request
  Sample retried;
  Sample log_latency;  // of the requests that were not refused
  bool ratio_known = false;
  double out_of_credit = 0;
  std::map<std::string, Limits, std::less<>> limits;  // by dimension
};

using Sides = std::array<Side, 2>;

// `seconds` is how long each side lasted. `chance` is from DeviationsBeyondChance.
ComparedCaller Judge(const Sides& sides, const std::array<double, 2>& seconds, double chance);

}  // namespace throttlewatch
