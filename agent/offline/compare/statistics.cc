#include "offline/compare/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <span>

#include "offline/print/words.h"

namespace throttlewatch {

void Sample::NextBlock() {
  if (++last_ < kBlocks) return;
  // Every block is full, so merge them in pairs to free half of them.
  for (size_t i = 0; i < kBlocks / 2; ++i) {
    blocks_[i] = {blocks_[2 * i].total + blocks_[2 * i + 1].total,
                  blocks_[2 * i].weight + blocks_[2 * i + 1].weight};
  }
  last_ = kBlocks / 2;
  std::fill(blocks_.begin() + kBlocks / 2, blocks_.end(), Block{});
  block_weight_ = weight_ / Real(last_);
}

void Sample::Append(const Sample& other) {
  if (weight_ == 0 && total_ == 0) {
    *this = other;
    return;
  }
  const double squares = squares_ + other.squares_;
  for (const Block& block : other.blocks_) Add(block.total, block.weight);
  squares_ = squares;
}

double Sample::Mean() const { return Quotient(total_, weight_); }

double Sample::VarianceFromBlocks() const {
  if (last_ == 0) return 0;
  double sum = 0;
  for (const Block& block : std::span(blocks_).first(last_ + 1)) {
    sum += std::pow(block.total - Mean() * block.weight, 2);
  }
  return sum / (weight_ * weight_) * Real(last_ + 1) / Real(last_);
}

double Sample::VarianceOfMean() const {
  return std::max(VarianceFromBlocks(), (squares_ / weight_ - Mean() * Mean()) / weight_);
}

double Sample::Overdispersion() const {
  const double binomial = Mean() * (1 - Mean()) / weight_;
  return binomial > 0 ? std::max(1.0, VarianceFromBlocks() / binomial) : 1;
}

// A G-test. The signed square root of G is about normally distributed, and unlike a z-test it stays
// accurate when one side is small or refusals are rare.
double Deviations(const Proportion& before, const Proportion& after) {
  const double pooled = (before.count + after.count) / (before.total + after.total);
  const auto term = [](double seen, double expected) {
    return seen > 0 ? seen * std::log(seen / expected) : 0;
  };
  double sum = 0;
  for (const Proportion& side : {before, after}) {
    sum += term(side.count, side.total * pooled) +
           term(side.total - side.count, side.total * (1 - pooled));
  }
  // Take the overdispersion from the side with the lower ratio. On the other side, a real rise
  // partway through would look like one long burst, inflate the variance and so hide itself.
  const bool rose = after.count / after.total > before.count / before.total;
  const Proportion& lower = rose ? before : after;
  const Proportion& higher = rose ? after : before;
  // However, a side with few refusals cannot show long bursts. So the higher side's figure is used
  // if it is larger, but only up to the number of refusals on the lower side.
  const double overdispersion =
      std::max(lower.overdispersion, std::min(higher.overdispersion, lower.count));
  return (rose ? 1 : -1) * std::sqrt(std::max(0.0, 2 * sum) / overdispersion);
}

double Deviations(const Sample& before, const Sample& after) {
  // The shorter sample's blocks may be too short to show slow drift. It therefore uses the longer
  // sample's variance, scaled to its own size, if that is larger than its own.
  const auto variance = [](const Sample& sample, const Sample& other) {
    // Without a cap, one wild period in the longer sample could hide any change.
    constexpr double kMaxVarianceFactor = 8;
    const double own = sample.VarianceOfMean();
    if (other.weight() <= sample.weight()) return own;
    return std::clamp(other.VarianceOfMean() * other.weight() / sample.weight(), own,
                      kMaxVarianceFactor * own);
  };
  // Avoids dividing by zero when both samples are constant.
  constexpr double kMinVariance = 1e-12;
  return (after.Mean() - before.Mean()) /
         std::sqrt(variance(before, after) + variance(after, before) + kMinVariance);
}

double SmallestDetectableRise(const Proportion& before, const Proportion& after) {
  // A sample with no refusals does not show that the true ratio is 0. As in the Agresti-Coull
  // interval, assume that there were two more.
  constexpr double kAssumedExtraEvents = 2;
  // The binomial variance is largest at this ratio.
  constexpr double kNoisiestShare = 0.5;
  // About a 95% confidence interval.
  constexpr double kStandardErrors = 2;
  const double share =
      std::min(kNoisiestShare, before.count / before.total +
                                   kAssumedExtraEvents / std::min(before.total, after.total));
  return kStandardErrors * std::sqrt(before.overdispersion * share * (1 - share) *
                                     (1 / before.total + 1 / after.total));
}

double SignificanceThreshold(size_t tests) {
  // The tests share this chance equally (the Bonferroni correction).
  constexpr double kFalseAlarmChance = 0.01;
  const double tail = kFalseAlarmChance / Real(std::max<size_t>(tests, 1));
  // Student's t, because a variance may be estimated from as few as kMinBlocks blocks.
  const boost::math::students_t distribution(Sample::kMinBlocks - 1);
  return boost::math::quantile(boost::math::complement(distribution, tail));
}

}  // namespace throttlewatch
