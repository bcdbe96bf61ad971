#include "offline/compare/judge.h"

#include "offline/print/words.h"

namespace throttlewatch {
namespace {

// With enough traffic any difference is beyond chance, so it must also be this large.
constexpr double kLeastFactor = 1.2;
constexpr double kLeastRatioRise = 0.002;
constexpr double kLeastRetryRise = 0.01;
constexpr double kLeastLatencyRiseSeconds = 0.01;
// "The same" is said only where a rise of this much, or a doubling, would have shown.
constexpr double kRiseToRuleOut = 0.02;
constexpr double kLeastRequests = 30;
constexpr size_t kLeastBlocks = 16;

Judgement JudgeRise(const Difference& difference, double chance, double least_rise) {
  const auto [low, high] = std::minmax(difference.before, difference.after);
  if (std::abs(difference.deviations) < chance || high < kLeastFactor * low ||
      high - low < least_rise) {
    return Judgement::kSame;
  }
  return difference.after > difference.before ? Judgement::kWorse : Judgement::kBetter;
}

Difference JudgeShare(Measure measure, Sample Side::*sample, const Sides& sides, double chance,
                      double least_rise) {
  const auto proportion = [sample](const Side& side) {
    const Sample& values = side.*sample;
    return Proportion{std::min(values.total(), values.weight()), values.weight(),
                      values.Clumping()};
  };
  const auto share = [sample](const Side& side) {
    return side.ratio_known ? (side.*sample).Mean() : kUnknown;
  };
  Difference difference{measure, share(sides[0]), share(sides[1])};
  const Proportion before = proportion(sides[0]);
  const Proportion after = proportion(sides[1]);
  if (!Known(difference.before) || !Known(difference.after)) return difference;
  difference.deviations = Deviations(before, after);
  const Judgement judgement = JudgeRise(difference, chance, least_rise);
  const double margin = std::max(kRiseToRuleOut, std::min(difference.before, 0.1));
  const bool ruled_out =
      Resolution(before, after) <= margin &&
      (difference.after - difference.before < margin || difference.deviations >= chance);
  if (judgement == Judgement::kSame ? ruled_out : std::max(before.some, after.some) >= 3) {
    difference.judgement = judgement;
  }
  return difference;
}

Difference JudgeTraffic(const Sides& sides, const std::array<double, 2>& seconds, double chance) {
  const double before = sides[0].refused.weight();
  const double after = sides[1].refused.weight();
  Difference difference{Measure::kTraffic, Quotient(before, seconds[0]),
                        Quotient(after, seconds[1])};
  if (!Known(difference.before) || !Known(difference.after)) return difference;
  difference.deviations = (difference.after - difference.before) /
                          std::sqrt((before + after) / (seconds[0] * seconds[1]));
  difference.judgement = JudgeRise(difference, chance, 0);
  // More traffic is no regression.
  if (difference.judgement == Judgement::kWorse) difference.judgement = Judgement::kHigher;
  if (difference.judgement == Judgement::kBetter) difference.judgement = Judgement::kLower;
  return difference;
}

Difference JudgeLatency(const Sample& before, const Sample& after, double chance) {
  Difference difference{Measure::kLatency, std::exp(before.Mean()), std::exp(after.Mean())};
  if (std::min(before.weight(), after.weight()) < kLeastRequests ||
      std::min(before.blocks(), after.blocks()) < kLeastBlocks) {
    return difference;
  }
  difference.deviations = Deviations(before, after);
  difference.judgement = JudgeRise(difference, chance, kLeastLatencyRiseSeconds);
  return difference;
}

// The highest of `limits` that `others` lack, or kUnknown.
double HighestOnlyIn(const std::vector<double>& limits, const std::vector<double>& others) {
  double highest = kUnknown;
  for (const double limit : limits) {
    if (std::ranges::count(others, limit) == 0) highest = std::fmax(highest, limit);
  }
  return highest;
}

// A caller may take turns with several limits. One has changed only if another has taken its place.
void JudgeLimit(const Limits& old_limits, const Limits& new_limits, Difference& difference) {
  const std::vector<double> before = old_limits.history.InUseWith(old_limits.last);
  const std::vector<double> after = new_limits.history.InUseWith(new_limits.last);
  double gone = HighestOnlyIn(before, after);
  double come = HighestOnlyIn(after, before);
  // A limit that was cut and put back within the second side is as bad.
  const std::optional<LimitCut> cut = new_limits.history.LatestCut();
  if (cut && std::ranges::count(before, cut->after) == 0)
    std::tie(gone, come) = std::pair(cut->before, cut->after);
  const bool has_changed = Known(gone) && Known(come);
  difference.before = has_changed ? gone : std::ranges::max(before);
  difference.after = has_changed ? come : std::ranges::max(after);
  difference.judgement = !has_changed  ? Judgement::kSame
                         : come < gone ? Judgement::kWorse
                                       : Judgement::kBetter;
}

void JudgeLimits(const Sides& sides, std::vector<Difference>& differences) {
  for (const auto& [dimension, limits] : sides[1].limits) {
    Difference difference{.measure = Measure::kLimit, .after = limits.last, .dimension = dimension};
    const auto old = sides[0].limits.find(dimension);
    if (old != sides[0].limits.end()) JudgeLimit(old->second, limits, difference);
    differences.push_back(std::move(difference));
  }
}

}  // namespace

void Side::Append(const Side& other) {
  refused.Append(other.refused);
  retried.Append(other.retried);
  log_latency.Append(other.log_latency);
  out_of_credit += other.out_of_credit;
  ratio_known = ratio_known || other.ratio_known;
  for (const auto& [dimension, theirs] : other.limits) {
    Limits& lowest = limits.try_emplace(dimension, theirs).first->second;
    if (theirs.last < lowest.last) lowest = theirs;
  }
}

ComparedCaller Judge(const Sides& sides, const std::array<double, 2>& seconds, double chance) {
  ComparedCaller compared;
  for (size_t i = 0; i < sides.size(); ++i) {
    compared.requests[i] = static_cast<uint64_t>(std::min(sides[i].refused.weight(), 1e19));
    compared.rate_limited[i] = static_cast<uint64_t>(std::min(sides[i].refused.total(), 1e19));
  }
  std::vector<Difference>& differences = compared.differences;
  if (seconds[0] > 0 && seconds[1] > 0) differences.push_back(JudgeTraffic(sides, seconds, chance));
  differences.push_back(
      JudgeShare(Measure::kRatio, &Side::refused, sides, chance, kLeastRatioRise));
  if (differences.back().judgement == Judgement::kTooLittleData) {
    compared.judgement = Judgement::kTooLittleData;
  }
  differences.push_back(
      JudgeShare(Measure::kRetryRate, &Side::retried, sides, chance, kLeastRetryRise));
  if (sides[0].log_latency.weight() + sides[1].log_latency.weight() > 0) {
    differences.push_back(JudgeLatency(sides[0].log_latency, sides[1].log_latency, chance));
  }
  JudgeLimits(sides, differences);
  if (sides[1].out_of_credit > 0) {
    differences.push_back(
        {.measure = Measure::kOutOfCredit,
         .before = sides[0].out_of_credit,
         .after = sides[1].out_of_credit,
         .judgement = sides[0].out_of_credit == 0 ? Judgement::kWorse : Judgement::kSame});
  }
  for (const Difference& difference : differences) {
    if (difference.judgement == Judgement::kWorse) compared.judgement = Judgement::kWorse;
  }
  return compared;
}

}  // namespace throttlewatch
