// The quantities that trials measure.
#pragma once

#include <map>

namespace throttlewatch::bench {

enum class Figure {
  kLineRate,
  kByteRate,
  kByteCost,
  kCpuShare,
  kMemory,
  kPeakMemory,
  kLatency,
  kLosslessRate,
  kAtSenderLimit,  // 1 if the lossless rate is all that the sender could offer
  kDatagramCost,
  kCallCost,
  kStartCost,
  kScrapeTime,
  kScrapeSize,
  kStall,
  kWallRate,
  kWallTime,
};

using Readings = std::map<Figure, double>;

}  // namespace throttlewatch::bench
