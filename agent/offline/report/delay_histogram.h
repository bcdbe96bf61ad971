// A histogram of delays from a millisecond to 17 minutes. Each bucket is 9% wider than the one
// before, so its middle is within about 4% of any delay in it. Plain data of fixed size.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "common/number.h"

namespace throttlewatch {

class DelayHistogram {
 public:
  struct Cluster {
    double seconds = kUnknown;
    double count = 0;
  };

  void Add(double seconds, double count) {
    const double octaves = std::log2(std::max(seconds / kLeastSeconds, 1.0));
    counts_[static_cast<size_t>(std::min(octaves * kPerOctave, kSize - 1.0))] += count;
    total_ += count;
  }

  void Add(const DelayHistogram& other) {
    for (size_t i = 0; i < kSize; ++i) counts_[i] += other.counts_[i];
    total_ += other.total_;
  }

  double total() const { return total_; }

  double Quantile(double share) const {
    double sum = 0;
    for (size_t i = 0; i < kSize && total_ > 0; ++i) {
      sum += counts_[i];
      if (sum >= share * total_) return Middle(i);
    }
    return kUnknown;
  }

  // The two neighbouring buckets that hold the most, which is the commonest delay give or take 9%.
  Cluster Densest() const {
    Cluster best;
    for (size_t i = 0; i + 1 < kSize; ++i) {
      const double count = counts_[i] + counts_[i + 1];
      if (count > best.count) best = {Middle(counts_[i] > counts_[i + 1] ? i : i + 1), count};
    }
    return best;
  }

 private:
  static constexpr double kLeastSeconds = 0.001;
  // An octave is a doubling. Eight buckets in each are narrow enough to tell a constant delay from
  // one with jitter, and 20 octaves reach beyond any usual backoff.
  static constexpr size_t kPerOctave = 8;
  static constexpr size_t kOctaves = 20;
  static constexpr size_t kSize = kOctaves * kPerOctave;

  static double Middle(size_t i) {
    return kLeastSeconds * std::exp2((static_cast<double>(i) + 0.5) / kPerOctave);
  }

  std::array<double, kSize> counts_{};
  double total_ = 0;
};

}  // namespace throttlewatch
