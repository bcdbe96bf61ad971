// When the agent's own alerts fire. Plain data. The defaults are the shipped rules'.
#pragma once

#include <optional>

#include "common/time.h"

namespace throttlewatch {

struct AlertOptions {
  // Whether a ratio is over `threshold`, which is `warning` or `critical`. It also takes a few
  // refusals, so that one refusal among a quiet caller's ten requests pages nobody.
  bool IsBreached(double threshold, double ratio, double refusals) const {
    return ratio > threshold && refusals >= min_refusals;
  }

  double warning = 0.01;
  double critical = 0.05;
  double min_refusals = 3;
  Duration window = std::chrono::minutes(5);
  Duration pending_for = std::chrono::minutes(1);
  std::optional<Duration> resolve_after;  // by default, two windows
  Duration interval = std::chrono::seconds(3);
};

}  // namespace throttlewatch
