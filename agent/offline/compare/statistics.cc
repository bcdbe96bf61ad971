#include "offline/compare/statistics.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "offline/print/words.h"

namespace throttlewatch {

void Sample::NextBlock() {
  if (++last_ < kBlocks) return;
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

double Sample::Clumping() const {
  const double binomial = Mean() * (1 - Mean()) / weight_;
  return binomial > 0 ? std::max(1.0, VarianceFromBlocks() / binomial) : 1;
}

// The root of the likelihood ratio, which unlike a z-test holds for a small canary and rare events.
double Deviations(const Proportion& before, const Proportion& after) {
  const double pooled = (before.some + after.some) / (before.all + after.all);
  const auto term = [](double seen, double expected) {
    return seen > 0 ? seen * std::log(seen / expected) : 0;
  };
  double sum = 0;
  for (const Proportion& side : {before, after}) {
    sum += term(side.some, side.all * pooled) + term(side.all - side.some, side.all * (1 - pooled));
  }
  // The lower side says how refusals clump. On the higher one, a real step would pass for a clump.
  const bool rose = after.some / after.all > before.some / before.all;
  const Proportion& lower = rose ? before : after;
  const Proportion& higher = rose ? after : before;
  // But if it has had only a few, it has seen only small clumps.
  const double clumping = std::max(lower.clumping, std::min(higher.clumping, lower.some));
  return (rose ? 1 : -1) * std::sqrt(std::max(0.0, 2 * sum) / clumping);
}

double Deviations(const Sample& before, const Sample& after) {
  // A short sample's blocks are too short to show slow drift, so it borrows from the longer one.
  const auto variance = [](const Sample& sample, const Sample& other) {
    constexpr double kMostBorrowed = 8;
    const double own = sample.VarianceOfMean();
    if (other.weight() <= sample.weight()) return own;
    return std::clamp(other.VarianceOfMean() * other.weight() / sample.weight(), own,
                      kMostBorrowed * own);
  };
  return (after.Mean() - before.Mean()) /
         std::sqrt(variance(before, after) + variance(after, before) + 1e-12);
}

double Resolution(const Proportion& before, const Proportion& after) {
  // A side that has seen nothing may still have a ratio of about one in its size.
  const double share =
      std::min(0.5, before.some / before.all + 2 / std::min(before.all, after.all));
  return 2 * std::sqrt(before.clumping * share * (1 - share) * (1 / before.all + 1 / after.all));
}

double DeviationsBeyondChance(size_t tests) {
  const double tail = 0.01 / Real(std::max<size_t>(tests, 1));
  double z = 2;
  while (std::erfc(z / std::sqrt(2.0)) / 2 > tail) z += 0.01;
  // Student's correction, for a variance that comes from as few as 16 blocks.
  return z * (1 + (z * z + 1) / (4 * 15));
}

}  // namespace throttlewatch
