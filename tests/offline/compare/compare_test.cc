// The statistics of `compare`, and how it sorts lines into sides.
#include "offline/compare/compare.h"

#include "offline/compare/judge.h"
#include "offline/report/scenario.h"

namespace throttlewatch::test {
namespace {

struct Traffic {
  int requests = 2000;
  double ratio = 0.02;
  double run = 1;  // the mean length of a run of refusals
  double latency = 0.1;
};

// Generates one side of random traffic. Its latency drifts, as real latency does with load.
Side Draw(const Traffic& traffic, std::mt19937& random) {
  std::uniform_real_distribution uniform;
  Side side{.ratio_known = true};
  bool refused = false;
  double drift = 0;
  for (int i = 0; i < traffic.requests; ++i) {
    const bool goes_on = refused && uniform(random) < 1 - 1 / traffic.run;
    refused = goes_on || uniform(random) < traffic.ratio / traffic.run;
    drift = 0.95 * drift + 0.5 * (uniform(random) - 0.5);
    side.refused.Add(refused ? 1 : 0, 1);
    side.retried.Add(refused ? 1 : 0, 1);
    side.log_latency.Add(std::log(traffic.latency) + drift, 1);
  }
  return side;
}

// Returns how many of `trials` random comparisons end in `judgement`.
int Times(Judgement judgement, int trials, const Traffic& before, const Traffic& after) {
  std::mt19937 random(1);
  int times = 0;
  for (int i = 0; i < trials; ++i) {
    const Sides sides = {Draw(before, random), Draw(after, random)};
    times += Judge(sides, {60, 60}, SignificanceThreshold(6)).judgement == judgement ? 1 : 0;
  }
  return times;
}

TEST(CompareStatistics, DeviationsAreThoseOfTheGTest) {
  // G = 2 (10 ln(10/20) + 990 ln(990/980) + 30 ln(30/20) + 970 ln(970/980)) = 10.669
  EXPECT_NEAR(Deviations(Proportion{10, 1000}, Proportion{30, 1000}), std::sqrt(10.669), 0.001);
  EXPECT_NEAR(Deviations(Proportion{30, 1000}, Proportion{10, 1000, 4}), -std::sqrt(10.669 / 4),
              0.001);
}

TEST(CompareStatistics, TheThresholdIsStudentsTWithFifteenDegreesOfFreedom) {
  // The one-sided critical values for 0.01 and 0.001.
  EXPECT_NEAR(SignificanceThreshold(1), 2.602, 0.001);
  EXPECT_NEAR(SignificanceThreshold(10), 3.733, 0.001);
}

TEST(CompareStatistics, EqualTrafficRaisesAnAlarmAtMostOnceInAHundred) {
  EXPECT_LE(Times(Judgement::kWorse, 300, {}, {}), 3);
}

TEST(CompareStatistics, RefusalsThatComeInRunsRaiseNoMoreFalseAlarms) {
  const Traffic clumped{.ratio = 0.05, .run = 10};
  EXPECT_LE(Times(Judgement::kWorse, 300, clumped, clumped), 3);
}

TEST(CompareStatistics, ASmallCanaryWithRareRefusalsRaisesNoMoreFalseAlarms) {
  EXPECT_LE(Times(Judgement::kWorse, 200, {5000, 0.002}, {200, 0.002}), 2);
}

TEST(CompareStatistics, ARealRiseIsCaught) {
  EXPECT_GE(Times(Judgement::kWorse, 50, {.ratio = 0.01}, {.ratio = 0.04}), 48);
  EXPECT_GE(Times(Judgement::kWorse, 50, {.ratio = 0}, {.ratio = 0.1, .run = 20}), 48);
  EXPECT_GE(Times(Judgement::kWorse, 50, {}, {.latency = 0.2}), 48);
}

TEST(CompareStatistics, EnoughEqualTrafficPassesAndTooLittleNeverDoes) {
  EXPECT_GE(Times(Judgement::kSame, 50, {}, {}), 48);
  EXPECT_EQ(Times(Judgement::kSame, 50, {.ratio = 0}, {20, 0}), 0);
  EXPECT_EQ(Times(Judgement::kSame, 50, {20, 0}, {.ratio = 0}), 0);
}

TEST(CompareStatistics, ATinyRiseInHugeTrafficIsNoRegression) {
  Sides sides = {Side{.ratio_known = true}, Side{.ratio_known = true}};
  for (int i = 0; i < 100; ++i) {
    sides[0].refused.Add(10000, 1e6);
    sides[1].refused.Add(10500, 1e6);
  }
  const ComparedCaller compared = Judge(sides, {}, SignificanceThreshold(1));
  EXPECT_GT(compared.differences.at(0).deviations, 10);
  EXPECT_EQ(compared.judgement, Judgement::kSame);
}

class Compare : public LogsTest {
 protected:
  // `count` attempts, ten a second, of which every `nth` is refused.
  static std::string Log(double from, int count, int nth, const std::string& more = "",
                         const std::string& service = "worker") {
    std::string log;
    for (int i = 1; i <= count; ++i) {
      log += Attempt(from + i * 0.1, i % nth == 0 ? 429 : 200, more, service);
    }
    return log;
  }

  Finished Files(const std::string& before, const std::string& after) {
    WriteFile(dir_ / "before.log", before);
    WriteFile(dir_ / "after.log", after);
    return Run({"compare", "--before", "before.log", "--after", "after.log"});
  }
};

TEST_F(Compare, ARegressionExitsWithOneAndAnImprovementWithZero) {
  const Finished worse = Files(Log(0, 1000, 200), Log(100, 1000, 10));
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.out,
              testing::StartsWith("REGRESSION in worker create: 429 ratio 0.50% -> 10.0%"));
  const Finished better = Run({"compare", "after.log", "before.log"});
  EXPECT_EQ(better.status, 0) << better.out;
  EXPECT_THAT(better.out, testing::HasSubstr("better"));
  EXPECT_EQ(Run({"compare", "before.log", "before.log"}).status, 0);
}

TEST_F(Compare, TooLittleDataIsSaidAndDoesNotPass) {
  const std::string failures = R"({"event":"rate_limit_hit","service":"blind","event_count":9})";
  for (const std::string& after : {Log(0, 12, 200), std::string(), Log(0, 1000, 200) + failures}) {
    const Finished thin = Files(Log(0, 1000, 200), after);
    EXPECT_EQ(thin.status, 2);
    EXPECT_THAT(thin.out, testing::StartsWith("TOO LITTLE DATA"));
  }
}

TEST_F(Compare, ALowerLimitOrMoreRetriesIsARegressionButMoreTrafficIsNot) {
  const std::string before = Log(0, 1000, 9999, R"(,"limit":100,"remaining":50)");
  EXPECT_EQ(Files(before, Log(0, 1000, 9999, R"(,"limit":60,"remaining":50)")).status, 1);
  EXPECT_EQ(Files(before, before + Log(100, 200, 9999, R"(,"attempt":2)")).status, 1);
  const Finished busier = Files(before, before + before);
  EXPECT_EQ(busier.status, 0);
  EXPECT_THAT(busier.out, testing::HasSubstr("higher"));
}

TEST_F(Compare, ASmallCallersRegressionIsNotHiddenByALargeOne) {
  const std::string large = Log(0, 1, 9, R"(,"event_count":1000000)", "large");
  EXPECT_EQ(Files(large + Log(0, 300, 999), large + Log(0, 300, 4)).status, 1);
}

TEST_F(Compare, SplitsAtAMoment) {
  WriteFile(dir_ / "a.log", Log(0, 599, 999) + Log(59.9, 600, 5));
  const Finished split = Run({"compare", "--split-at", "2027-01-02T00:01:00Z", "--json", "a.log"});
  EXPECT_EQ(split.status, 1);
  EXPECT_THAT(split.out, testing::HasSubstr(R"("verdict": "regression")"));
  const Comparison comparison = CompareAt(Logs({ReadFile(dir_ / "a.log")}), At(60));
  EXPECT_THAT(comparison.total.requests, testing::ElementsAre(599, 600));
  EXPECT_THAT(comparison.total.rate_limited, testing::ElementsAre(0, 120));
}

TEST_F(Compare, ACanaryIsNamedByServiceOrByALabelThatNoConfigNames) {
  WriteFile(dir_ / "a.log", Log(0, 1000, 500, R"(,"version":"1")"));
  WriteFile(dir_ / "b.log", Log(0, 300, 5, R"(,"version":"2")"));
  WriteFile(dir_ / "c.txt", Log(0, 300, 5, "", "trial"));
  EXPECT_EQ(Run({"compare", "--canary", "version=2", "*.log"}).status, 1);
  EXPECT_EQ(Run({"compare", "--canary", "version=1", "*.log"}).status, 0);
  EXPECT_EQ(Run({"compare", "--canary", "trial", "a.log", "c.txt"}).status, 1);
  EXPECT_EQ(Run({"compare", "--canary", "service=trial", "a.log", "c.txt"}).status, 1);
  const Finished absent = Run({"compare", "--canary", "version=3", "*.log"});
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(absent.out, testing::HasSubstr("No request has version=3"));
}

TEST_F(Compare, NeedsExactlyOneWayToMakeSides) {
  WriteFile(dir_ / "a.log", Log(0, 10, 5));
  for (const Arguments& arguments : {Arguments{"a.log"},
                                     {"--before", "a.log"},
                                     {"--canary", "x", "--split-at", "1h", "a.log"}}) {
    const Finished finished = Run(Concat({"compare"}, arguments));
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, testing::HasSubstr("say what to compare"));
  }
}

}  // namespace
}  // namespace throttlewatch::test
