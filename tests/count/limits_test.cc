#include <gtest/gtest.h>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;

void Call(Counter& counter, const std::string& service, const std::string& api) {
  counter.Log("api_request", R"("status":200,"service":")" + service + R"(","api":")" + api + '"');
}

TEST(Limits, OneServiceCannotTakeEveryPlace) {
  Counter counter({.max_callers = 4, .max_callers_per_service = 2});
  for (int i = 0; i < 10; ++i) Call(counter, "noisy", std::to_string(i));
  Call(counter, "quiet", "a");
  EXPECT_EQ(counter.Sum("requests_total", {{"service", "noisy"}, {"api", "__overflow__"}}), 8);
  EXPECT_EQ(counter.Sum("requests_total", {{"service", "quiet"}, {"api", "a"}}), 1);
  EXPECT_EQ(counter.Sum("overflow_total", {{"kind", "caller"}}), 8);
}

TEST(Limits, NewServicesPastTheLimitShareOneRow) {
  Counter counter({.max_callers = 2});
  for (int i = 0; i < 10; ++i) Call(counter, std::to_string(i), "a");
  EXPECT_EQ(counter.Series("ratio_known"), 3);
  EXPECT_EQ(counter.Sum("requests_total", {{"service", "__overflow__"}}), 8);
}

TEST(Limits, ACallerIdleForAnHourGivesUpItsPlace) {
  Counter counter({.max_callers = 2});
  Call(counter, "s", "idle");
  counter.now += 59min;
  Call(counter, "s", "busy");
  Call(counter, "s", "new");
  EXPECT_EQ(counter.Series("ratio_known", {{"api", "new"}}), 0);
  counter.now += 2min;
  Call(counter, "s", "new");
  EXPECT_EQ(counter.Series("ratio_known", {{"api", "new"}}), 1);
  EXPECT_EQ(counter.Series("ratio_known", {{"api", "idle"}}), 0);
}

TEST(Limits, ABusyOverflowRowIsNotEvictedWithAnIdleCaller) {
  Counter counter({.max_callers = 1});
  Call(counter, "s", "idle");
  counter.now += 59min;
  Call(counter, "s", "folded");
  counter.now += 2min;
  Call(counter, "s", "new");
  EXPECT_EQ(counter.Sum("requests_total"), 3);
}

TEST(Limits, AMonthEndJobIsRememberedAndThenForgotten) {
  Counter counter;
  Call(counter, "s", "a");
  counter.tally().Expire(counter.now + std::chrono::days(34));
  EXPECT_EQ(counter.Series("ratio_known"), 1);
  counter.tally().Expire(counter.now + std::chrono::days(36));
  EXPECT_EQ(counter.Series("ratio_known"), 0);
}

TEST(Limits, EveryOtherLabelIsBoundedWithExactTotals) {
  Counter counter({.max_callers = 5, .max_codes = 4, .max_dimensions = 3});
  for (int i = 400; i < 420; ++i) {
    const std::string n = std::to_string(i);
    counter.Log("rate_limit_hit", R"("status":)" + n + R"(,"dimension":"d)" + n + '"');
    counter.Log("cache_hit", R"("cache":"c)" + n + '"');
    counter.Log("queue_backlog", R"("depth":1,"queue":"q)" + n + '"');
  }
  EXPECT_EQ(counter.Series("requests_total"), 5);
  EXPECT_EQ(counter.Series("limit_hits_total"), 4);
  EXPECT_EQ(counter.Series("queue_backlog"), 6);
  EXPECT_EQ(counter.Series("cache_hit_ratio"), 6);
  for (const char* name : {"requests_total", "limit_hits_total", "cache_requests_total"}) {
    EXPECT_EQ(counter.Sum(name), 20) << name;
  }
}

TEST(Limits, RememberedRefusalsGoOldestFirst) {
  Counter counter({.max_remembered_refusals = 16});
  for (int i = 0; i < 20; ++i)
    counter.Log("rate_limit_hit", R"("request_id":)" + std::to_string(i));
  counter.Log("api_request", R"("status":200,"request_id":0)");
  EXPECT_EQ(counter.Sum("retries_total"), 0);
  counter.Log("api_request", R"("status":200,"request_id":19)");
  EXPECT_EQ(counter.Sum("retries_total"), 1);
  EXPECT_EQ(counter.Sum("refusals_forgotten_total"), 4);
}

TEST(Limits, AScannersPathsTakeNoPlaces) {
  Counter counter;
  counter.Feed(R"({"url":"/real","status":200})");
  for (const std::string path : {"/real", "/wp-admin", "/phpinfo"}) {
    counter.Feed(R"({"status":404,"url":")" + path + R"("})");
  }
  EXPECT_EQ(counter.Sum("requests_total", {{"api", "/real"}}), 2);
  EXPECT_EQ(counter.Sum("requests_total", {{"api", "__not_found__"}}), 2);
}

TEST(Limits, AScrapeOfEveryCallerWithEveryMetricIsUnder16MiB) {
  Counter counter;
  for (int i = 0; i < 2000; ++i) {
    const std::string caller = R"("service":")" + std::string(29, 's') + std::to_string(i % 2) +
                               R"(","api":")" + std::string(96, 'a') + std::to_string(i) + R"(",)";
    counter.Log("rate_limit_hit", caller + R"("retry_after":1,"limit":9,"remaining":0,"reset":1)");
    counter.Log("api_request", caller + R"("status":200,"duration_ms":1,"batch_size":2)");
  }
  EXPECT_LT(counter.Text().size(), 16 << 20);
}

}  // namespace
}  // namespace throttlewatch::test
