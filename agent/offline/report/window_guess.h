// Works out how long a quota's window is from what its responses say. Few providers state it, but
// their `reset` gives it away. One thread; fixed size.
//
//   limit 500, remaining 499, reset 120ms     a bucket that refills 500 in a minute
//   limit 500, remaining 499, reset 3599      a window of an hour that has just begun
#pragma once

#include "common/refusal.h"
#include "offline/report/window_peaks.h"

namespace throttlewatch {

class WindowGuess {
 public:
  void Read(const QuotaReading& reading, Time at);

  // Seconds, or kUnknown.
  double Guess(std::string_view dimension) const;

 private:
  double BucketWindow() const;

  double stated_ = kUnknown;
  double longest_reset_ = 0;
  uint32_t readings_ = 0;
  // How many of the readings fit a bucket that refills in each of the usual windows.
  std::array<uint32_t, kUsualWindowSeconds.size()> fits_{};
};

// The window that a dimension usually has, for when nothing shows it. kUnknown for most.
double UsualWindow(std::string_view dimension);

}  // namespace throttlewatch
