// How spans from a millisecond to 17 minutes are spread, to within 4%. Plain data of fixed size.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "common/number.h"

namespace throttlewatch {

class Spread {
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

  void Add(const Spread& other) {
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

  // The most that lie within about a tenth of one value.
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
  static constexpr size_t kPerOctave = 8;
  static constexpr size_t kSize = 20 * kPerOctave;

  static double Middle(size_t i) {
    return kLeastSeconds * std::exp2((static_cast<double>(i) + 0.5) / kPerOctave);
  }

  std::array<double, kSize> counts_{};
  double total_ = 0;
};

}  // namespace throttlewatch
