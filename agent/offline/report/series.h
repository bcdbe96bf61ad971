// Counts over time, in a bounded number of bins. Only bins that hold something exist, and they
// widen when there are too many, so neither a long log nor a long silence costs memory. One thread.
#pragma once

#include <array>
#include <vector>

#include "common/time.h"

namespace throttlewatch {

// One interval of a series. `all` and `some` are a whole and a part of it, as in Share. What they
// count depends on whether the series is a caller's, a cache's or a queue's, in that order below.
struct Bin {
  Time start = kNoTime;
  double all = 0;   // requests, look-ups or readings of a queue
  double some = 0;  // refusals, hits or the sum of the depths
  double retries = 0;
  double peak = 0;                // requests in a second, or depth
  Time first_some = Time::max();  // of the first refusal

  void Add(const Bin& other);
};

class Series {
 public:
  // The default is for callers, of which there may be thousands. It is a little more than a chart
  // draws.
  static constexpr size_t kDefaultMostBins = 256;

  explicit Series(size_t most_bins = kDefaultMostBins) : most_bins_(most_bins) {}

  // The bin that holds `at`, which is made if need be. The reference is valid until the next call.
  Bin& At(Time at) {
    if (bins_.empty() || at < bins_.back().start || at >= bins_.back().start + step_) {
      return Find(at);
    }
    return bins_.back();
  }

  const std::vector<Bin>& bins() const { return bins_; }
  Duration step() const { return step_; }

  // The same in at most `most_bins`.
  Series Coarser(size_t most_bins) const;

  // The bins that start in [from, to), added up.
  Bin Sum(Time from, Time to) const;

 private:
  Bin& Find(Time at);
  void Widen();

  size_t most_bins_;
  Duration step_ = std::chrono::seconds(1);
  std::vector<Bin> bins_;  // by time
};

// Finds the busiest second or hour of the clock.
template <typename Unit>
class Peak {
 public:
  // Returns the count so far in the unit that holds `at`.
  double Add(Time at, double count) {
    const auto index = static_cast<uint64_t>(at.time_since_epoch() / Unit(1));
    auto& [slot_index, sum] = recent_[index % recent_.size()];
    if (slot_index != index) sum = 0;
    slot_index = index;
    sum += count;
    if (sum > most_) {
      most_ = sum;
      at_ = at;
    }
    return sum;
  }

  double most() const { return most_; }
  Time at() const { return std::chrono::floor<Unit>(at_); }

 private:
  // Lines are not quite in order of time, so the counts of this many recent units are kept open.
  static constexpr size_t kOpenUnits = 8;

  double most_ = 0;
  Time at_ = kNoTime;
  std::array<std::pair<uint64_t, double>, kOpenUnits> recent_{};
};

}  // namespace throttlewatch
