#include "offline/compare/judge.h"

#include "offline/print/words.h"

namespace throttlewatch {
namespace {

// With enough traffic even a trivial difference is statistically significant. To be reported, it
// must also reach this factor, and the absolute rise for its measure.
constexpr double kMinFactor = 1.2;
constexpr double kMinRatioRise = 0.002;
constexpr double kMinRetryRise = 0.01;
constexpr double kMinLatencyRiseSeconds = 0.01;

// A share is judged unchanged only if there was enough data to detect a doubling. The rise that
// must be detectable is kept between these two: ruling out a doubling of a tiny share would take
// too much traffic, and a large share can get much worse without doubling.
constexpr double kMinRiseToRuleOut = 0.02;
constexpr double kMaxRiseToRuleOut = 0.1;

// The usual sample size from which a mean can be treated as normally distributed.
constexpr double kMinLatencySamples = 30;

// Weights are doubles. This keeps their conversion to uint64_t, which ends at 1.8e19, defined.
constexpr double kMaxCount = 1e19;

Judgement JudgeRise(const Difference& difference, double threshold, double min_rise) {
  const auto [low, high] = std::minmax(difference.before, difference.after);
  if (std::abs(difference.deviations) < threshold || high < kMinFactor * low ||
      high - low < min_rise) {
    return Judgement::kSame;
  }
  return difference.after > difference.before ? Judgement::kWorse : Judgement::kBetter;
}

Difference JudgeShare(Measure measure, Sample Side::*sample, const Sides& sides, double threshold,
                      double min_rise) {
  const auto proportion = [sample](const Side& side) {
    const Sample& values = side.*sample;
    return Proportion{std::min(values.total(), values.weight()), values.weight(),
                      values.Overdispersion()};
  };
  const auto share = [sample](const Side& side) {
    return side.ratio_known ? (side.*sample).Mean() : kUnknown;
  };
  Difference difference{measure, share(sides[0]), share(sides[1])};
  const Proportion before = proportion(sides[0]);
  const Proportion after = proportion(sides[1]);
  if (!Known(difference.before) || !Known(difference.after)) return difference;
  difference.deviations = Deviations(before, after);
  const Judgement judgement = JudgeRise(difference, threshold, min_rise);
  const double margin = std::clamp(difference.before, kMinRiseToRuleOut, kMaxRiseToRuleOut);
  const bool ruled_out =
      SmallestDetectableRise(before, after) <= margin &&
      (difference.after - difference.before < margin || difference.deviations >= threshold);
  if (judgement == Judgement::kSame ? ruled_out
                                    : std::max(before.count, after.count) >= kMinEventsToJudge) {
    difference.judgement = judgement;
  }
  return difference;
}

Difference JudgeTraffic(const Sides& sides, const std::array<double, 2>& seconds,
                        double threshold) {
  const double before = sides[0].refused.weight();
  const double after = sides[1].refused.weight();
  Difference difference{Measure::kTraffic, Quotient(before, seconds[0]),
                        Quotient(after, seconds[1])};
  if (!Known(difference.before) || !Known(difference.after)) return difference;
  // Arrivals are treated as Poisson, so the divisor is the standard error of the two rates' gap.
  difference.deviations = (difference.after - difference.before) /
                          std::sqrt((before + after) / (seconds[0] * seconds[1]));
  difference.judgement = JudgeRise(difference, threshold, 0);
  // A change in traffic is reported, but is neither a regression nor an improvement.
  if (difference.judgement == Judgement::kWorse) difference.judgement = Judgement::kHigher;
  if (difference.judgement == Judgement::kBetter) difference.judgement = Judgement::kLower;
  return difference;
}

Difference JudgeLatency(const Sample& before, const Sample& after, double threshold) {
  Difference difference{Measure::kLatency, std::exp(before.Mean()), std::exp(after.Mean())};
  if (std::min(before.weight(), after.weight()) < kMinLatencySamples ||
      std::min(before.blocks(), after.blocks()) < Sample::kMinBlocks) {
    return difference;
  }
  difference.deviations = Deviations(before, after);
  difference.judgement = JudgeRise(difference, threshold, kMinLatencyRiseSeconds);
  return difference;
}

// Returns the highest of `limits` that is not in `others`, or kUnknown if there is none.
double HighestOnlyIn(const std::vector<double>& limits, const std::vector<double>& others) {
  double highest = kUnknown;
  for (const double limit : limits) {
    if (std::ranges::count(others, limit) == 0) highest = std::fmax(highest, limit);
  }
  return highest;
}

// A caller may alternate between limits, for example if it uses two API keys. So a limit counts as
// changed only if one value has disappeared and a new one has appeared.
void JudgeLimit(const Limits& old_limits, const Limits& new_limits, Difference& difference) {
  const std::vector<double> before = old_limits.history.InUseWith(old_limits.last);
  const std::vector<double> after = new_limits.history.InUseWith(new_limits.last);
  double removed = HighestOnlyIn(before, after);
  double added = HighestOnlyIn(after, before);
  // A cut during the second side is a regression even if the limit was later restored.
  const std::optional<LimitCut> cut = new_limits.history.LatestCut();
  if (cut && std::ranges::count(before, cut->after) == 0)
    std::tie(removed, added) = std::pair(cut->before, cut->after);
  const bool has_changed = Known(removed) && Known(added);
  difference.before = has_changed ? removed : std::ranges::max(before);
  difference.after = has_changed ? added : std::ranges::max(after);
  difference.judgement = !has_changed      ? Judgement::kSame
                         : added < removed ? Judgement::kWorse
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

ComparedCaller Judge(const Sides& sides, const std::array<double, 2>& seconds, double threshold) {
  ComparedCaller compared;
  for (size_t i = 0; i < sides.size(); ++i) {
    compared.requests[i] = static_cast<uint64_t>(std::min(sides[i].refused.weight(), kMaxCount));
    compared.rate_limited[i] = static_cast<uint64_t>(std::min(sides[i].refused.total(), kMaxCount));
  }
  std::vector<Difference>& differences = compared.differences;
  if (seconds[0] > 0 && seconds[1] > 0)
    differences.push_back(JudgeTraffic(sides, seconds, threshold));
  differences.push_back(
      JudgeShare(Measure::kRatio, &Side::refused, sides, threshold, kMinRatioRise));
  if (differences.back().judgement == Judgement::kTooLittleData) {
    compared.judgement = Judgement::kTooLittleData;
  }
  differences.push_back(
      JudgeShare(Measure::kRetryRate, &Side::retried, sides, threshold, kMinRetryRise));
  if (sides[0].log_latency.weight() + sides[1].log_latency.weight() > 0) {
    differences.push_back(JudgeLatency(sides[0].log_latency, sides[1].log_latency, threshold));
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
