// promtool cases that are too large to write out: fifty APIs, and a whole day.
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::test {
namespace {

// Series with a value each minute, in promtool's notation.
using MinuteSeries = std::map<std::string, std::string>;

void ExpectPromtoolPasses(const MinuteSeries& inputs, const std::string& evaluation_interval,
                          const std::string& expectations) {
  std::string text =
      "rule_files: ['" + SourcePath("alert-rules/throttlewatch.rules.yml") + "']\n" +
      "evaluation_interval: " + evaluation_interval + "\n" +
      "group_eval_order: [throttlewatch, throttlewatch-trends, throttlewatch-agent]\n"
      "tests:\n- interval: 1m\n  input_series:\n";
  for (const auto& [series, values] : inputs) {
    text.append("  - {series: '")
        .append(series)
        .append("', values: '")
        .append(values)
        .append("'}\n");
  }
  const TempDir dir;
  WriteFile(dir / "case.yml", text + "  promql_expr_test:" + expectations);
  const Finished promtool = RunCommand({"promtool", "test", "rules", dir / "case.yml"});
  EXPECT_EQ(promtool.status, 0) << promtool.out << promtool.err;
}

TEST(Rules, AlertOnFiftyApisWithTwoRefusalsEach) {
  MinuteSeries inputs;
  for (int i = 0; i < 50; ++i) {
    const std::string caller = R"({service="s",api=")" + std::to_string(i) + '"';
    inputs["throttlewatch_requests_total" + caller + R"(,code="200"})"] = "0 8x5";
    inputs["throttlewatch_requests_total" + caller + R"(,code="429"})"] = "0 2x5";
    inputs["throttlewatch_rate_limited_total" + caller + "}"] = "0 2x5";
    inputs["throttlewatch_ratio_known" + caller + "}"] = "1x6";
  }
  ExpectPromtoolPasses(inputs, "1m", R"(
  - expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
    eval_time: 3m
    exp_samples:
    - {labels: '{alertname="RateLimitServiceRatioHigh",severity="warning"}', value: 1}
    - {labels: '{alertname="RateLimitServiceRatioHigh",severity="critical"}', value: 1}
)");
}

// A case for one query of Upgrade watch, with its variables and its time range as they start.
std::string UpgradeWatchCase(const std::string& title, size_t query, const std::string& hour,
                             const std::string& value) {
  const auto dashboard =
      nlohmann::json::parse(ReadFile(SourcePath("dashboards/upgrade-watch.json")));
  std::string expr;
  for (const auto& panel : dashboard["panels"]) {
    if (panel["title"] == title) expr = panel["targets"][query]["expr"];
  }
  boost::replace_all(expr, "$__range", "48h");
  for (const auto& variable : dashboard["templating"]["list"]) {
    const bool is_span = variable["name"] == "ago";
    boost::replace_all(expr, "$" + variable["name"].get<std::string>(),
                       is_span ? variable["current"]["value"].get<std::string>() : ".*");
  }
  return "\n  - expr: " + nlohmann::json("sum(" + expr + ")").dump() + "\n    eval_time: " + hour +
         "\n    exp_samples: [{labels: '{}', value: " + value + "}]";
}

TEST(Rules, UpgradeWatchSeesACutThatCameWithNewInstances) {
  const std::string limit =
      R"(throttlewatch_quota_limit{service="s",api="a",dimension="requests",instance=)";
  ExpectPromtoolPasses({{limit + R"("old"})", "900x120"}, {limit + R"("new"})", "_x121 120x120"}},
                       "1h",
                       UpgradeWatchCase("Limits that changed", 0, "4h", "900") +
                           UpgradeWatchCase("Limits that changed", 1, "4h", "7200000") +
                           UpgradeWatchCase("Limits that changed", 2, "4h", "120"));
}

// The cut is at hour 30, and it is now hour 60, so a day ago was after it too.
TEST(Rules, UpgradeWatchStillSeesACutAfterThirtyHours) {
  const std::string caller = R"({service="s",api="a",instance="h")";
  ExpectPromtoolPasses({{"throttlewatch_quota_limit" + caller + "}", "900x1799 120x1800"},
                        {"throttlewatch_ratio_known" + caller + "}", "1x3600"},
                        {"throttlewatch_requests_total" + caller + "}", "0+100x3600"},
                        {"throttlewatch_rate_limited_total" + caller + "}", "0x1799 0+25x1800"}},
                       "12h",
                       UpgradeWatchCase("Limits that changed", 0, "60h", "900") +
                           UpgradeWatchCase("Callers that got worse", 0, "60h", "0.25") +
                           UpgradeWatchCase("Callers that got worse", 1, "60h", "0"));
}

// One host's day. Its agent is down for three minutes from `restart_minute`.
class HealthyHost {
 public:
  HealthyHost(const std::string& name, int restart_minute, bool keeps_state, MinuteSeries& out)
      : labels_(R"({job="tw",instance=")" + name + '"'), random_(restart_minute), out_(out) {
    for (int minute = 0; minute <= 24 * 60; ++minute) {
      down_ = minute >= restart_minute && minute < restart_minute + 3;
      if (down_ && !keeps_state) totals_.clear();
      Live(minute);
    }
  }

 private:
  void Live(int minute) {
    out_["up" + labels_ + "}"] += down_ ? " 0" : " 1";
    Gauge("build_info", "", 1);
    Count("udp_dropped_total", "", 0);

    // From 60 a minute at night to 1,800 at noon, give or take half, with 0.3% refused at most.
    const double daylight = std::pow(std::sin(minute * M_PI / (24 * 60)), 2);
    const int requests = static_cast<int>((60 + 1740 * daylight) * (50 + Below(100)) / 100);
    Call("steady", requests, Below(requests / 300 + 1));
    // A job that runs for 5 minutes in every 90, and is refused twice as it starts.
    Call("batch", minute % 90 < 5 ? 400 + Below(400) : 0, minute % 90 == 0 ? 2 : 0);

    // An hourly quota that noon uses most of.
    remaining_ = minute % 60 == 0 ? 130000 : remaining_ - requests;
    const std::string quota = R"(,service="s",api="steady",dimension="requests")";
    Gauge("quota_limit", quota, 130000);
    Gauge("quota_remaining", quota, remaining_);
    Gauge("quota_reset_timestamp_seconds", quota, (minute / 60 + 1) * 3600);

    // The job fills the queue, which then drains.
    Gauge("queue_backlog", R"(,service="s",queue="q")",
          std::max(0, 4000 - minute % 90 * 100) + Below(150));
    const int hits = requests * (75 + Below(20)) / 100;
    Count("cache_requests_total", R"(,service="s",cache="c",result="hit")", hits);
    Count("cache_requests_total", R"(,service="s",cache="c",result="miss")", requests - hits);
  }

  void Call(const std::string& api, int requests, int refused) {
    const std::string caller = R"(,service="s",api=")" + api + '"';
    Count("requests_total", caller + R"(,code="200")", requests - refused);
    Count("requests_total", caller + R"(,code="429")", refused);
    Count("rate_limited_total", caller, refused);
    Count("retries_total", caller, refused + Below(requests / 20 + 1));
    Gauge("ratio_known", caller, 1);
  }

  void Count(const std::string& name, const std::string& labels, int more) {
    Gauge(name, labels, totals_[name + labels] += more);
  }

  void Gauge(const std::string& name, const std::string& labels, int value) {
    out_["throttlewatch_" + name + labels_ + labels + "}"] +=
        down_ ? " stale" : " " + std::to_string(value);
  }

  int Below(int bound) { return static_cast<int>(random_() % bound); }

  std::string labels_;
  std::mt19937 random_;
  MinuteSeries& out_;
  std::map<std::string, int> totals_;
  int remaining_ = 0;
  bool down_ = false;
};

TEST(PrometheusRules, StayQuietThroughAHealthyDayWithRestarts) {
  MinuteSeries inputs;
  const HealthyHost with_state("h1", 3 * 60 + 1, true, inputs);
  const HealthyHost without_state("h2", 13 * 60 + 7, false, inputs);
  // The others show that the rules did see the traffic, and the restarts.
  ExpectPromtoolPasses(inputs, "1m", R"(
  - expr: count_over_time(ALERTS{alertstate="firing"}[25h])
    eval_time: 24h
    exp_samples: []
  - expr: count(max_over_time(caller:throttlewatch_rate_limited_per_request:ratio5m[25h]) > 0)
    eval_time: 24h
    exp_samples: [{labels: '{}', value: 2}]
  - expr: count(count_over_time(ALERTS{alertname="ThrottlewatchDown",alertstate="pending"}[25h]))
    eval_time: 24h
    exp_samples: [{labels: '{}', value: 2}]
)");
}

}  // namespace
}  // namespace throttlewatch::test
