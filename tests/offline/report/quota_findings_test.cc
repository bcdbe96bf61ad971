// quota_lowered and shared_quota, shown and nearly shown; and traffic that must give no finding.
#include "offline/report/scenario.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using QuotaFindings = LogsTest;

Simulation CutAt300(int64_t limit_to_log) {
  return {.calls = Randomly(0, 600, 8, 1),
          .limiter = FixedWindow(150, 10s),
          .limit = limit_to_log,
          .change_at = 300,
          .new_limit = 50};
}

TEST_F(QuotaFindings, ALimitThatFellIsDatedAndTheLimiterIsTheNewOne) {
  const Report report = ReportOn(CutAt300(150).Log());
  ASSERT_THAT(Ids(report), ElementsAre("quota_lowered"));
  const Finding& finding = report.findings[0];
  EXPECT_EQ(finding.severity, Severity::kCritical);
  EXPECT_NEAR(Seconds(finding.began - At(300)), 0, 1);
  EXPECT_EQ(Figure(finding, "limit_before"), 150);
  EXPECT_EQ(Figure(finding, "limit_after"), 50);
  EXPECT_EQ(report.callers[0].limiter.kind, LimiterKind::kFixedWindow);
  EXPECT_NEAR(report.callers[0].limiter.limit, 50, 2);
}

TEST_F(QuotaFindings, ALimitThatRoseIsNotLowered) {
  Simulation simulation = CutAt300(50);
  simulation.limiter = FixedWindow(50, 10s);
  simulation.new_limit = 150;
  EXPECT_THAT(Ids(ReportOn(simulation.Log())), ElementsAre("retry_storm"));
}

TEST_F(QuotaFindings, ALimitThatFellAndCameBackSaysBoth) {
  std::string log;
  for (const double at : Evenly(0, 900, 1)) {
    log += Attempt(at, 200, Member("limit", at >= 300 && at < 600 ? 400 : 1000) + R"(,"reset":5)");
  }
  const Report report = ReportOn(log);
  EXPECT_THAT(FindingOf(report, "quota_lowered").evidence, HasSubstr("rose to 1,000"));
  EXPECT_EQ(report.findings[0].severity, Severity::kWarning);
}

TEST_F(QuotaFindings, TwoKeysWithDifferentLimitsAreNotAFall) {
  for (const double gap : {1, 300}) {
    std::string log;
    for (int i = 0; i < 200; ++i) {
      log += Attempt(i * gap, 200, Member("limit", i % 2 == 0 ? 1000 : 400) + R"(,"reset":5)");
    }
    EXPECT_THAT(Ids(ReportOn(log)), IsEmpty()) << gap;
  }
}

TEST_F(QuotaFindings, ADimensionIsNewOnlyIfEarlierResponsesLackedIt) {
  const auto tokens_from = [](double start) {
    std::string log;
    for (const double at : Evenly(0, 200, 1)) {
      const bool tokens = at >= start && static_cast<int>(at) % 2 == 0;
      log += Attempt(
          at, 200,
          R"(,"limit":900,"reset":5)" + Member("dimension", tokens ? "tokens" : "requests"));
    }
    return log;
  };
  const Report report = ReportOn(tokens_from(100));
  EXPECT_THAT(FindingOf(report, "quota_lowered").headline, HasSubstr("tokens"));
  EXPECT_EQ(report.findings[0].began, At(100));
  EXPECT_THAT(Ids(ReportOn(tokens_from(0))), IsEmpty());
}

TEST_F(QuotaFindings, RefusalsThatBeginWithTrafficUnchangedNeedNoHeaders) {
  const Report report = ReportOn(CutAt300(0).Log());
  ASSERT_THAT(Ids(report), ElementsAre("quota_lowered"));
  EXPECT_NEAR(Seconds(report.findings[0].began - At(305)), 0, 5);
  EXPECT_NEAR(report.callers[0].limiter.limit, 50, 2);
}

TEST_F(QuotaFindings, RefusalsThatBeginWithMoreTrafficAreNotALowerQuota) {
  const Simulation simulation{.calls = Join(Randomly(0, 300, 3, 1), Randomly(300, 600, 8, 2)),
                              .limiter = FixedWindow(50, 10s)};
  const Report report = ReportOn(simulation.Log());
  EXPECT_GT(report.ratio, 0.1);
  EXPECT_THAT(Ids(report), ElementsAre("retry_storm"));
}

TEST_F(QuotaFindings, AnAllowanceThatRunsOutUnderSteadyTrafficIsNotALowerQuota) {
  for (const Limiter& limiter :
       {Limiter(FixedWindow(500, 300s)), Limiter(TokenBucket(120, 60s, 120))}) {
    const Simulation simulation{.calls = Randomly(0, 900, 3, 1), .limiter = limiter};
    const Report report = ReportOn(simulation.Log());
    EXPECT_GT(report.ratio, 0.1);
    EXPECT_THAT(Ids(report), ElementsAre("retry_storm")) << ReportText(report);
  }
}

TEST_F(QuotaFindings, AVeryDeepBucketCannotBeToldFromACutAndTheEvidenceSaysSo) {
  const Simulation simulation{.calls = Randomly(0, 900, 3, 1), .limiter = TokenBucket(1, 1s, 300)};
  EXPECT_THAT(FindingOf(ReportOn(simulation.Log()), "quota_lowered").evidence,
              HasSubstr("running dry would look the same"));
}

TEST_F(QuotaFindings, RemainingThatJumpsAboutIsNotASharedQuota) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::string log;
    for (int i = 0; i < 500; ++i) {
      log += Attempt(
          i, 200, R"(,"limit":1000)" + Member("remaining", static_cast<double>(random() % 1000)));
    }
    EXPECT_THAT(Ids(ReportOn(log)), IsEmpty()) << seed;
  }
}

TEST_F(QuotaFindings, RemainingThatFallsFasterThanItIsSpentIsShared) {
  Simulation simulation{
      .calls = Randomly(0, 600, 2, 1), .limiter = FixedWindow(300, 60s), .limit = 300};
  simulation.unlogged_calls = Randomly(0, 600, 4, 2);
  const Report report = ReportOn(simulation.Log());
  const Finding& finding = FindingOf(report, "shared_quota");
  EXPECT_NEAR(Figure(finding, "remaining_fell") / Figure(finding, "own_spend"), 3, 0.4);

  simulation.calls = Join(simulation.calls, std::exchange(simulation.unlogged_calls, {}));
  EXPECT_THAT(Ids(ReportOn(simulation.Log())), ElementsAre("retry_storm"));
}

TEST_F(QuotaFindings, ResponsesThatOvertakeEachOtherAreNotASharedQuota) {
  std::mt19937 random(1);
  std::vector<int> remaining(3000);
  for (int i = 0; i < 3000; ++i) remaining[i] = 299 - i % 300;
  for (int i = 10; i + 25 < 3000; i += 25) {
    std::shuffle(remaining.begin() + i, remaining.begin() + i + 25, random);
  }
  std::string log;
  for (int i = 0; i < 3000; ++i) {
    log += Attempt(i * 0.2, 200, R"(,"limit":300)" + Member("remaining", remaining[i]));
  }
  EXPECT_THAT(Ids(ReportOn(log)), IsEmpty());
}

TEST_F(QuotaFindings, TokensAndBatchesMayCostMoreThanOne) {
  for (const std::string cost : {R"(,"dimension":"tokens")", R"(,"batch_size":10)"}) {
    std::string log;
    for (int i = 0; i < 300; ++i) {
      log += Attempt(i, 200, R"(,"limit":1000)" + Member("remaining", 990 - i % 100 * 10) + cost);
    }
    EXPECT_THAT(Ids(ReportOn(log)), IsEmpty()) << cost;
  }
}

TEST_F(QuotaFindings, HealthyTrafficGivesNoFinding) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const std::array<Limiter, 3> limiters = {FixedWindow(100, 60s), SlidingWindow(100, 60s),
                                             TokenBucket(100, 60s, 30)};
    const Simulation simulation{.calls = Randomly(0, 1200, 0.3 + seed * 0.03, seed),
                                .limiter = limiters[seed % 3],
                                .limit = seed % 2 == 0 ? 100 : 0,
                                .logs_retry_after = true};
    const Report report = ReportOn(simulation.Log());
    ASSERT_LT(report.ratio, 0.01);
    EXPECT_THAT(Ids(report), IsEmpty()) << seed << ReportText(report);
  }
}

}  // namespace
}  // namespace throttlewatch::test
