// Whether two stretches of traffic differ by more than chance. Refusals come in runs and latency
// drifts, so a sample's own blocks say how much its mean varies. Plain data of fixed size.
#pragma once

#include <array>
#include <cstddef>

namespace throttlewatch {

// Values in the order in which they came, in up to kBlocks blocks of equal weight.
class Sample {
 public:
  // `total` is the sum of `weight` values, which are alike unless they are all 0 or 1.
  void Add(double total, double weight) {
    if (weight > 0 && blocks_[last_].weight >= block_weight_) NextBlock();
    blocks_[last_].total += total;
    blocks_[last_].weight += weight;
    total_ += total;
    weight_ += weight;
    if (weight > 0) squares_ += total * total / weight;
  }

  // For several callers in one row: the blocks of `other` follow these.
  void Append(const Sample& other);

  double total() const { return total_; }
  double weight() const { return weight_; }
  size_t blocks() const { return last_ + 1; }
  double Mean() const;

  // Of the mean, from the blocks, and at least what independent values would give.
  double VarianceOfMean() const;

  // For values of 0 or 1: how many times the binomial variance the blocks show. At least 1.
  double Clumping() const;

 private:
  static constexpr size_t kBlocks = 32;

  struct Block {
    double total = 0;
    double weight = 0;
  };

  void NextBlock();
  double VarianceFromBlocks() const;

  std::array<Block, kBlocks> blocks_{};
  size_t last_ = 0;
  double block_weight_ = 1;
  double total_ = 0;
  double weight_ = 0;
  double squares_ = 0;
};

// `some` of `all`, in runs of about `clumping`.
struct Proportion {
  double some = 0;
  double all = 0;
  double clumping = 1;
};

// By how many standard deviations `after` is above `before`; negative if it is below.
double Deviations(const Proportion& before, const Proportion& after);
double Deviations(const Sample& before, const Sample& after);

// About the least rise from `before` that samples of these sizes could show.
double Resolution(const Proportion& before, const Proportion& after);

// The deviations that equal traffic exceeds, in any of `tests`, once in a hundred comparisons.
double DeviationsBeyondChance(size_t tests);

}  // namespace throttlewatch
