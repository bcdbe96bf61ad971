// Counting rules 5, 7 and 9: windows, new series and staleness. Rule 10 is at the end.
#include <gmock/gmock.h>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;

double PrometheusSees(Counter& counter, const std::string& name, const LabelSet& labels = {}) {
  return ParseExposition(counter.Text(true)).Sum(name, labels).value_or(kUnknown);
}

TEST(Windows, RunOnArrivalTimeAndThenGoAbsent) {
  Counter counter;
  counter.Log("api_request", R"("status":200,"event_count":9,"ts":"2001-09-10T00:00:00Z")");
  counter.Log("rate_limit_hit", R"("ts":"2090-01-01T00:00:00Z")");
  counter.Log("cache_hit");
  counter.now += 4min;
  EXPECT_EQ(counter.Sum("rate_limited_ratio"), 0.1);
  counter.Log("cache_miss");
  EXPECT_EQ(counter.Sum("cache_hit_ratio"), 0.5);
  counter.now += 61s;
  EXPECT_EQ(counter.Series("rate_limited_ratio"), 0);
  EXPECT_EQ(counter.Series("cache_hit_ratio"), 1);
  EXPECT_EQ(counter.Sum("cache_hit_ratio"), 0);
}

TEST(Windows, SurviveTheClockBeingSetBack) {
  Counter counter;
  counter.Log("api_request", R"("status":200)");
  counter.now -= 24h;
  counter.Log("rate_limit_hit");
  EXPECT_EQ(counter.Sum("rate_limited_ratio"), 1);
}

TEST(NewSeries, IsZeroOnceForPrometheusAndAlwaysTrueForCurl) {
  Counter counter;
  counter.Log("rate_limit_hit", R"("event_count":500,"retry_after":1)");
  EXPECT_EQ(counter.Sum("rate_limited_total"), 500);
  const Samples first = ParseExposition(counter.Text(true));
  for (const std::string name :
       {"rate_limited_total", "requests_total", "retry_after_seconds_count"}) {
    EXPECT_EQ(first.Select(name).size(), 1);
    EXPECT_EQ(first.Sum(name), 0);
  }
  EXPECT_EQ(PrometheusSees(counter, "rate_limited_total"), 500);
}

TEST(NewSeries, OfAnOldCallerLeavesItsOtherSeriesAlone) {
  Counter counter;
  counter.Log("api_request", R"("status":200)");
  counter.Text(true);
  counter.Log("api_request", R"("status":500)");
  counter.Log("rate_limit_hit");
  EXPECT_EQ(PrometheusSees(counter, "requests_total"), 2);
  EXPECT_EQ(PrometheusSees(counter, "requests_total"), 3);
}

TEST(NewSeries, OlderThanFiveMinutesIsNotTurnedIntoABurst) {
  Counter counter;
  counter.Log("rate_limit_hit");
  counter.now += 6min;
  EXPECT_EQ(PrometheusSees(counter, "rate_limited_total"), 1);
}

TEST(NewSeries, ForRefusalsExistFromTheFirstSuccess) {
  Counter counter;
  counter.Log("api_request", R"("status":200)");
  EXPECT_EQ(counter.Series("requests_total", {{"code", "429"}}), 1);
  EXPECT_EQ(counter.Series("rate_limited_total"), 1);
  EXPECT_EQ(counter.Series("retries_total"), 1);
  EXPECT_EQ(counter.Series("retry_after_seconds_count"), 0);
}

TEST(Unknown, QuotaValuesAreAbsent) {
  Counter counter;
  for (const std::string value : {"-1", R"("-")", R"("")", "null"}) {
    counter.Log("rate_limit_hit", R"("limit":)" + value + R"(,"remaining":)" + value);
  }
  counter.Log("api_request", R"("status":200,"limit":50)");
  EXPECT_EQ(counter.Series("quota_limit") + counter.Series("quota_remaining"), 0);
}

TEST(Unknown, RemainingLastsToTheLaterOfItsResetAndFiveMinutes) {
  Counter counter;
  counter.Log("api_request", R"("status":200,"limit":9,"remaining":4,"reset":10)");
  counter.Log("api_request", R"("status":200,"dimension":"day","remaining":7,"reset":3600)");
  counter.now += 4min;
  EXPECT_EQ(counter.Sum("quota_remaining"), 11);
  counter.now += 2min;
  EXPECT_EQ(counter.Sum("quota_remaining"), 7);
  EXPECT_EQ(counter.Sum("quota_reset_timestamp_seconds"), EpochSeconds(Counter::kStart) + 3600);
  counter.now += 1h;
  EXPECT_EQ(counter.Series("quota_remaining"), 0);
  EXPECT_EQ(counter.Sum("quota_limit"), 9);
}

TEST(Unknown, BacklogGoesAfterFifteenMinutes) {
  Counter counter;
  counter.Log("queue_backlog", R"("depth":42)");
  counter.now += 14min;
  EXPECT_EQ(counter.Sum("queue_backlog", {{"queue", "default"}}), 42);
  counter.now += 2min;
  EXPECT_EQ(counter.Series("queue_backlog"), 0);
}

TEST(EveryLine, HasAResultAndEachCauseIsToldOnceWithoutItsText) {
  Counter counter;
  for (int i = 0; i < 2; ++i) {
    counter.Log("api_request", R"("status":200,"duration_ms":"SECRET")");
    counter.Log("started", R"("password":"SECRET")");
    counter.Feed(R"({"SECRET":)");
    counter.Feed(std::string((1 << 20) + 1, 'x'));
  }
  for (const char* result : {"counted", "ignored", "malformed", "oversized"}) {
    EXPECT_EQ(counter.Sum("lines_total", {{"result", result}}), 2) << result;
  }
  EXPECT_EQ(counter.Sum("requests_total"), 2);
  using testing::StartsWith;
  EXPECT_THAT(counter.notices,
              testing::ElementsAre(StartsWith("api.log:1:"), StartsWith("api.log:2:"),
                                   StartsWith("api.log:3:"), StartsWith("api.log:4:")));
  EXPECT_THAT(counter.notices, testing::Each(testing::Not(testing::HasSubstr("SECRET"))));
}

}  // namespace
}  // namespace throttlewatch::test
