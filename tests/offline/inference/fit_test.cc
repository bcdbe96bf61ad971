#include "offline/inference/fit.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "simulation/scenario.h"

namespace throttlewatch::test {
namespace {

using testing::HasSubstr;

LimiterFit FitOf(const Scenario& scenario) { return InferLimiter(Simulate(scenario)); }

void ExpectUnknown(const LimiterFit& fit, const std::string& why) {
  EXPECT_EQ(LimiterName(fit.kind), "unknown");
  EXPECT_FALSE(Known(fit.limit) || Known(fit.safe_per_second));
  EXPECT_THAT(fit.evidence, HasSubstr(why));
}

TEST(InferLimiter, FindsEachRateLimiterWithItsLimitAndAPaceThatItAllows) {
  for (const LimiterKind kind : {LimiterKind::kFixedWindow, LimiterKind::kSlidingWindow,
                                 LimiterKind::kTokenBucket, LimiterKind::kLeakyBucket}) {
    Scenario scenario{.kind = kind, .load = Load::kBursty, .jitter = 0.03};
    const LimiterFit fit = FitOf(scenario);
    SCOPED_TRACE(fit.evidence);
    ASSERT_EQ(LimiterName(fit.kind), LimiterName(kind));
    EXPECT_NEAR(fit.limit, 60, 1);
    EXPECT_EQ(fit.window_seconds, 60);
    if (Known(fit.burst)) {
      EXPECT_NEAR(fit.burst, 20, 2);
    }
    scenario.load = Load::kSteady;
    scenario.overload = fit.safe_per_second / scenario.Capacity();
    EXPECT_GT(scenario.overload, 0.8);
    EXPECT_TRUE(std::ranges::none_of(Simulate(scenario), &TimedAttempt::refused));
  }
}

TEST(InferLimiter, FindsALimitOnConcurrency) {
  const LimiterFit fit =
      FitOf({.kind = LimiterKind::kConcurrency, .limit = 4, .latency = 2, .jitter = 0.02});
  EXPECT_EQ(LimiterName(fit.kind), "concurrency");
  EXPECT_EQ(fit.limit, 4);
  EXPECT_LT(fit.safe_per_second, 2);
}

TEST(InferLimiter, FindsAnOddWindowThatBeginsWithItsFirstRequest) {
  const LimiterFit fit =
      FitOf({.limit = 37, .window = 23, .from_first_request = true, .unlogged_seconds = 30});
  EXPECT_EQ(LimiterName(fit.kind), "fixed_window");
  EXPECT_EQ(fit.limit, 37);
  EXPECT_NEAR(fit.window_seconds, 23, 0.2);
}

TEST(InferLimiter, NeedsNeitherDurationsNorFractionsOfASecond) {
  for (const LimiterKind kind :
       {LimiterKind::kFixedWindow, LimiterKind::kSlidingWindow, LimiterKind::kTokenBucket}) {
    const LimiterFit fit =
        FitOf({.kind = kind, .load = Load::kBursty, .whole_seconds = true, .logs_duration = false});
    EXPECT_EQ(LimiterName(fit.kind), LimiterName(kind)) << fit.evidence;
  }
}

TEST(InferLimiter, FindsALeakyBucketThatRefusesNothing) {
  const auto log = Simulate({.kind = LimiterKind::kLeakyBucket, .burst = 1000, .overload = 0.95});
  ASSERT_TRUE(std::ranges::none_of(log, &TimedAttempt::refused));
  EXPECT_EQ(LimiterName(InferLimiter(log).kind), "leaky_bucket");
}

TEST(InferLimiter, APacedCallerWithUnevenLatencyIsNotALeakyBucket) {
  Dice dice(1);
  for (const double slowest : {0.05, 0.09, 0.2, 1.0}) {
    std::vector<TimedAttempt> log(1000);
    for (int i = 0; i < 1000; ++i) {
      log[i] = {Time(std::chrono::milliseconds(100 * i)),
                static_cast<float>(dice.Between(0.02, slowest)), NAN, false};
    }
    ExpectUnknown(InferLimiter(log), "too little");
  }
}

TEST(InferLimiter, RandomRefusalsAreUnknown) {
  ExpectUnknown(FitOf({.kind = LimiterKind::kUnidentified, .stray_refusals = 0.2}),
                "do not depend");
}

TEST(InferLimiter, ALimitThatHalvesMidwayIsUnknown) {
  for (const LimiterKind kind :
       {LimiterKind::kFixedWindow, LimiterKind::kSlidingWindow, LimiterKind::kTokenBucket}) {
    ExpectUnknown(FitOf({.kind = kind, .later_limit_share = 0.5}), "changed");
  }
}

TEST(InferLimiter, OneSpellOfRefusalsIsTooLittle) {
  ExpectUnknown(FitOf({.window = 3600, .overload = 100, .logged_seconds = 100}), "too little");
  ExpectUnknown(InferLimiter({}), "too little");
}

TEST(InferLimiter, BurstsThatEitherWindowWouldCutAlikeAreATie) {
  std::vector<TimedAttempt> log;
  for (int job = 0; job < 10; ++job) {
    for (int i = 0; i < 50; ++i) {
      log.push_back({Time(std::chrono::milliseconds(job * 300'000 + i * 100)), NAN, NAN, i >= 30});
    }
  }
  ExpectUnknown(InferLimiter(log), "equally well");
}

TEST(InferLimiter, OfALongTimelineItReadsTheStretchWithTheLastRefusals) {
  auto log = Simulate({.logs_duration = false});
  for (size_t i = 0; i < kMaxFitAttempts; ++i) {
    log.push_back({log.back().at + std::chrono::seconds(2), NAN, NAN, false});
  }
  const LimiterFit fit = InferLimiter(log);
  EXPECT_EQ(LimiterName(fit.kind), "fixed_window") << fit.evidence;
}

TEST(InferLimiter, NonsenseTimesAndDurationsGiveAFiniteAnswerOrNone) {
  const std::vector<float> spans = {0, -1, 1e-9F, 0.1F, 3e38F, INFINITY, NAN};
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    std::vector<TimedAttempt> log(dice.Below(300));
    const double gap = std::array{0.0, 1e-6, 0.1, 1e7}[seed % 4];
    const size_t period = 2 + dice.Below(40);
    const size_t kinds = 1 + dice.Below(spans.size());
    Time at{};
    for (size_t i = 0; i < log.size(); ++i) {
      at += FromSeconds(dice.Exponential(gap));
      log[i] = {at, spans[(seed + dice.Below(kinds)) % spans.size()],
                spans[dice.Below(spans.size())], i % period > period / 2};
    }
    const LimiterFit fit = InferLimiter(log);
    EXPECT_FALSE(fit.evidence.empty());
    EXPECT_EQ(std::isfinite(fit.safe_per_second), fit.kind != LimiterKind::kUnidentified) << seed;
  }
}

}  // namespace
}  // namespace throttlewatch::test
