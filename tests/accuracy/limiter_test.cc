// How often inference is right over seeded simulations, and how that falls off on harder logs.
// Each test prints its row of the table in docs/limiters.md.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ctime>
#include <functional>

#include "offline/inference/fit.h"
#include "simulation/scenario.h"

namespace throttlewatch::test {
namespace {

// Tune on seeds below this, and never on those above.
constexpr uint64_t kFirstUnseenSeed = 1'000'000;

struct Shares {
  double right = 0;
  double wrong = 0;
};

// An answer is right if it has the kind, and the limit and rate to within a tenth.
bool IsRight(const LimiterFit& fit, const Scenario& truth) {
  const auto near = [](double found, double real) { return std::abs(found / real - 1) <= 0.1; };
  if (fit.kind != truth.kind || truth.later_limit_share != 1) return false;
  if (fit.kind == LimiterKind::kConcurrency) return near(fit.limit, truth.limit);
  return near(fit.limit / fit.window_seconds, truth.Capacity()) &&
         (Known(fit.burst) || near(fit.limit, truth.limit));
}

Shares Measure(const char* name, int count, const std::function<void(Scenario&)>& change) {
  Shares shares;
  double total_ms = 0, worst_ms = 0, attempts = 0;
  for (int i = 0; i < count; ++i) {
    Scenario scenario = RandomScenario(kFirstUnseenSeed + i);
    change(scenario);
    const std::vector<TimedAttempt> log = Simulate(scenario);
    const std::clock_t start = std::clock();
    const LimiterFit fit = InferLimiter(log);
    const double ms = static_cast<double>(std::clock() - start) * 1000 / CLOCKS_PER_SEC;
    total_ms += ms;
    worst_ms = std::max(worst_ms, ms);
    attempts += static_cast<double>(std::min(log.size(), kMaxFitAttempts));
    if (fit.kind != LimiterKind::kUnidentified)
      ++(IsRight(fit, scenario) ? shares.right : shares.wrong);
  }
  shares = {shares.right / count, shares.wrong / count};
  fmt::print(
      "| {} | {} | {:.1f}% | {:.1f}% | {:.1f}% |  mean {:.0f} attempts in {:.1f} ms, worst {:.0f} "
      "ms\n",
      name, count, 100 * shares.right, 100 * shares.wrong, 100 * (1 - shares.right - shares.wrong),
      attempts / count, total_ms / count, worst_ms);
  return shares;
}

TEST(LimiterAccuracy, RightNineTimesInTenAndWrongOnceInFiftyAtMost) {
  const Shares shares = Measure("as drawn", 600, [](Scenario&) {});
  EXPECT_GE(shares.right, 0.90);
  EXPECT_LE(shares.wrong, 0.02);
}

TEST(LimiterAccuracy, HarderLogsGiveUnknownRatherThanWrongAnswers) {
  const std::vector<std::pair<const char*, std::function<void(Scenario&)>>> hardships = {
      {"0.5% stray refusals", [](Scenario& made) { made.stray_refusals = 0.005; }},
      {"3.5 windows of log", [](Scenario& made) { made.logged_seconds = made.window * 3.5; }},
      {"jitter of 250 ms", [](Scenario& made) { made.jitter = 0.25; }},
      {"whole seconds", [](Scenario& made) { made.whole_seconds = true; }},
  };
  for (const auto& [name, change] : hardships) {
    const Shares shares = Measure(name, 200, change);
    EXPECT_GE(shares.right, 0.5) << name;
    EXPECT_LE(shares.wrong, 0.03) << name;
  }
}

TEST(LimiterAccuracy, WithNoDurationsOnlyALeakyBucketMayPassForAnotherKind) {
  const Shares shares = Measure("no durations, and no leaky buckets", 200, [](Scenario& made) {
    made.logs_duration = false;
    if (made.kind == LimiterKind::kLeakyBucket) made.kind = LimiterKind::kTokenBucket;
  });
  EXPECT_GE(shares.right, 0.5);
  EXPECT_LE(shares.wrong, 0.02);
}

TEST(LimiterAccuracy, RandomRefusalsAreUnknown) {
  const Shares shares = Measure("random refusals", 200, [](Scenario& made) {
    made.kind = LimiterKind::kUnidentified;
    made.stray_refusals = Dice(made.seed).LogBetween(0.02, 0.5);
  });
  EXPECT_LE(shares.wrong, 0.02);
}

TEST(LimiterAccuracy, ALimitThatChangesMidwayIsUnknown) {
  const Shares shares = Measure("limit cut midway", 200, [](Scenario& made) {
    made.later_limit_share = Dice(made.seed).Between(0.3, 0.5);
  });
  EXPECT_LE(shares.wrong, 0.02);
}

}  // namespace
}  // namespace throttlewatch::test
