// Tests whether two periods of traffic differ by more than chance. Plain data of fixed size, and
// pure functions.
//
// Textbook tests assume independent values, but refusals come in bursts and latency drifts, so they
// would raise false alarms. A sample is therefore split into consecutive blocks, and the variance
// of its mean is estimated from how much the blocks differ (the method of batch means).
#pragma once

#include <array>
#include <cstddef>

namespace throttlewatch {

// A series of values, summed into at most kBlocks consecutive blocks of about equal weight. When
// the blocks run out, neighbours are merged in pairs, so a long series always has at least
// kMinBlocks.
class Sample {
 public:
  // The number of blocks just after a merge. With fewer, the variance is too rough to rely on.
  static constexpr size_t kMinBlocks = 16;

  // Adds `weight` values whose sum is `total`. They must either all be equal, as the latencies from
  // one log line are, or each be 0 or 1. Negative arguments take back values that were added.
  void Add(double total, double weight) {
    if (weight > 0 && blocks_[last_].weight >= block_weight_) NextBlock();
    blocks_[last_].total += total;
    blocks_[last_].weight += weight;
    total_ += total;
    weight_ += weight;
    if (weight > 0) squares_ += total * total / weight;
  }

  // Adds the blocks of `other` after these. It is used to combine several callers in one row.
  void Append(const Sample& other);

  double total() const { return total_; }
  double weight() const { return weight_; }
  size_t blocks() const { return last_ + 1; }
  double Mean() const;

  // Estimated from the blocks, but never less than independent values would give.
  double VarianceOfMean() const;

  // For values of 0 or 1: the variance between blocks divided by the binomial variance, and at
  // least 1. It is 1 for independent refusals, and grows with the length of their bursts.
  double Overdispersion() const;

 private:
  static constexpr size_t kBlocks = 2 * kMinBlocks;

  struct Block {
    double total = 0;
    double weight = 0;
  };

  void NextBlock();
  double VarianceFromBlocks() const;

  std::array<Block, kBlocks> blocks_{};
  size_t last_ = 0;          // the index of the block being filled
  double block_weight_ = 1;  // the weight at which a block is full
  double total_ = 0;
  double weight_ = 0;
  double squares_ = 0;
};

// For example, 30 refusals (`count`) in 1,000 requests (`total`). See Sample::Overdispersion.
struct Proportion {
  double count = 0;
  double total = 0;
  double overdispersion = 1;
};

// By how many standard deviations `after` is above `before`; negative if it is below.
double Deviations(const Proportion& before, const Proportion& after);
double Deviations(const Sample& before, const Sample& after);

// Roughly the smallest rise from `before` that samples of these sizes could detect.
double SmallestDetectableRise(const Proportion& before, const Proportion& after);

// The number of standard deviations at which a difference counts as real. If a comparison makes
// `tests` tests of unchanged traffic, the chance that any of them exceeds it is at most about 1%.
double SignificanceThreshold(size_t tests);

}  // namespace throttlewatch
