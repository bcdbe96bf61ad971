// A limiter that might explain a timeline, and the search for the best one of each kind. Pure
// functions; each search tries a bounded number of candidates, in one pass each.
//
// A candidate is charged for what was really admitted, not for what it would have admitted, so one
// wrong timestamp does not spoil the verdicts after it. Its misfit is how many seconds the
// timestamps would have to be wrong by for every outcome to agree with it. The true limiter's
// misfit is the log's jitter, whatever that is; another's is set by the traffic.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "offline/inference/timeline.h"

namespace throttlewatch {

inline constexpr double kNoFit = std::numeric_limits<double>::infinity();

// A shorter window cannot be told from a limit on concurrency.
inline constexpr double kShortestWindow = 0.8;

// The windows that people choose. Others are found from the timeline.
inline constexpr auto kUsualWindows =
    std::to_array<double>({1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 86400});

struct Candidate {
  LimiterKind kind = LimiterKind::kUnidentified;
  double limit = kUnknown;  // a window; a bucket's window is 1
  double window = kUnknown;
  double burst = kUnknown;
  double boundary = kUnknown;  // one of a fixed window's; unknown if each begins with a request
  double misfit = kNoFit;
  bool on_the_clock = false;  // it reopens on the minute, say, and the caller did not start then

  double Rate() const { return limit / window; }

  void KeepBetter(const Candidate& other) {
    if (other.misfit < misfit) *this = other;
  }
};

// Sums up disagreements, in seconds, as the mean of the worst three. A few lone refusals are
// forgiven first, since a provider may have other reasons for them.
class Misfit {
 public:
  explicit Misfit(const Timeline& timeline);

  void Add(double seconds) {
    if (seconds > worst_.front()) Keep(seconds);
  }
  void Add(const Refusal& refusal, double seconds) {
    if (seconds > worst_.front()) refusal.run_size == 1 ? lone_.push_back(seconds) : Keep(seconds);
  }
  double Finish();

 private:
  void Keep(double seconds);

  size_t forgiven_;
  std::array<double, 3> worst_{};  // ascending
  std::vector<double> lone_;
};

// The misfit of a limiter that, after admission i, is closed until `opens[i] + shift`, which must
// not fall. What comes before admission `first` depends on unlogged traffic, and is not judged.
double MisfitOfOpenings(const Timeline& timeline, const std::vector<double>& opens, size_t first,
                        double shift);

// The shift that shares the misfit evenly between admissions and refusals, and that misfit.
std::pair<double, double> BestShift(const Timeline& timeline, const std::vector<double>& opens,
                                    size_t first);

Candidate FitFixedWindow(const Timeline& timeline);
Candidate FitSlidingWindow(const Timeline& timeline);
Candidate FitTokenBucket(const Timeline& timeline);
Candidate FitConcurrency(const Timeline& timeline);

// The same limit or rate, tried on another timeline.
double FixedWindowMisfit(const Timeline& timeline, const Candidate& candidate);
Candidate SlidingWindowOf(const Timeline& timeline, size_t limit);
Candidate TokenBucketOf(const Timeline& timeline, double rate);
Candidate ConcurrencyOf(const Timeline& timeline, size_t limit);

}  // namespace throttlewatch
