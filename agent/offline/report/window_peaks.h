// The most that was used in any one window, for each length of window that providers use. A quota's
// own window is known only once its log has been read. One thread; fixed size.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/time.h"

namespace throttlewatch {

inline constexpr auto kUsualWindowSeconds = std::to_array<int64_t>(
    {1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 6 * 3600, 24 * 3600});

// In requests or in tokens.
struct Usage {
  double used = 0;    // by the attempts that were not refused
  double wanted = 0;  // by the calls, each counted once however often it was tried
};

class WindowPeaks {
 public:
  // A line that comes late is counted with the latest second.
  void Add(Time at, const Usage& usage) {
    const int64_t second = at.time_since_epoch() / std::chrono::seconds(1);
    if (second > second_) MoveTo(second);
    total_.used += usage.used;
    total_.wanted += usage.wanted;
  }

  // For a window of an unusual length, it is that of the nearest, in proportion.
  Usage Peak(double window_seconds) const;

 private:
  // Windows slide by a second, a minute or an hour: the finest of these that this many steps span.
  static constexpr int64_t kSteps = 60;
  static constexpr std::array<int64_t, 3> kStepSeconds = {1, 60, 3600};

  void MoveTo(int64_t second);

  int64_t second_ = 0;
  Usage total_;
  // The total as it was when each of the latest steps began.
  std::array<std::array<Usage, kSteps>, kStepSeconds.size()> totals_{};
  std::array<Usage, kUsualWindowSeconds.size()> peaks_{};
};

}  // namespace throttlewatch
