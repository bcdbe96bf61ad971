#include "alert/evaluator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "count/counter.h"
#include "support/files.h"
#include "support/log_lines.h"
#include "support/process.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// Logs, evaluates and lets 10 seconds pass, step by step.
struct Watch {
  void Step(const std::string& lines) {
    counter.Feed(lines);
    Evaluation result = Evaluate(counter.tally().Take(counter.now), alerts, options, blind_until);
    alerts = std::move(result.alerts);
    for (const Alert& alert : result.changes) {
      news.push_back(fmt::format("{}{} {}", alert.firing() ? '+' : '-', alert.Label("alertname"),
                                 alert.Label("severity")));
    }
    counter.now += 10s;
  }

  void Run(Duration span, const std::string& lines) {
    for (const Time end = counter.now + span; counter.now < end;) Step(lines);
  }

  Counter counter{{}, {.labels = {{"version", "version"}}}};
  AlertOptions options;
  Alerts alerts;
  Time blind_until = kNoTime;
  std::vector<std::string> news;
};

std::string Traffic(int requests, int refused, const std::string& api = "a",
                    const std::string& more = "") {
  const auto line = [&](int status, int count) {
    return RequestLine("s", api, status, fmt::format(R"(,"event_count":{}{})", count, more));
  };
  return line(200, requests - refused) + line(429, refused);
}

TEST(Evaluator, FiresOnlyAfterItsWaitAndResolvesWhenTrafficStops) {
  Watch watch;
  watch.Run(60s, Traffic(200, 4));
  EXPECT_THAT(watch.news, IsEmpty());
  watch.Step(Traffic(200, 4));
  EXPECT_THAT(watch.news, ElementsAre("+RateLimitRatioHigh warning"));
  watch.Run(310s, "");
  EXPECT_EQ(watch.news.back(), "-RateLimitRatioHigh warning");
  EXPECT_THAT(watch.alerts, IsEmpty());
}

TEST(Evaluator, ARatioThatHoversIsToldOnce) {
  for (const bool damped : {true, false}) {
    Watch watch;
    if (!damped) watch.options.resolve_after = 0s;
    for (int swing = 0; swing < 6; ++swing) {
      watch.Run(5min, Traffic(1000, 12));
      watch.Run(5min, Traffic(1000, 8));
    }
    EXPECT_EQ(watch.news.size(), damped ? 1 : 12);
    watch.Run(15min, Traffic(1000, 8));
    EXPECT_THAT(watch.alerts, IsEmpty());
  }
}

TEST(Evaluator, AnEmptyWindowAfterDowntimeResolvesNothing) {
  Watch watch;
  watch.Run(2min, Traffic(100, 2));
  watch.counter.now += 1h;
  watch.blind_until = watch.counter.now + 5min;
  watch.Run(1min, "");
  watch.Run(10min, Traffic(100, 2));
  EXPECT_THAT(watch.news, ElementsAre("+RateLimitRatioHigh warning"));
}

struct Scenario {
  const char* name;
  std::function<std::string(int step)> lines;
  std::set<std::string> fires;
};

std::string ManyApis(int step, int requests_each) {
  std::string lines;
  for (int api = 0; api < 20 && step == 1; ++api)
    lines += Traffic(requests_each, 2, std::to_string(api));
  return lines;
}

std::vector<Scenario> Scenarios() {
  const std::string warning = "+RateLimitRatioHigh warning";
  const std::string critical = "+RateLimitRatioHigh critical";
  const std::string wide_warning = "+RateLimitServiceRatioHigh warning";
  const std::string wide_critical = "+RateLimitServiceRatioHigh critical";
  return {
      {"half a percent", [](int) { return Traffic(200, 1); }, {}},
      {"exactly one percent", [](int) { return Traffic(100, 1); }, {}},
      {"exactly five percent", [](int) { return Traffic(100, 5); }, {warning}},
      {"ten percent, then recovery",
       [](int step) { return Traffic(100, step < 30 ? 10 : 0); },
       {warning, critical}},
      {"two lone refusals", [](int step) { return step == 1 ? Traffic(2, 2) : ""; }, {}},
      {"one burst of three",
       [](int step) { return step == 1 ? Traffic(3, 3) : ""; },
       {warning, critical}},
      {"hits only",
       [](int step) { return step < 20 ? HitLine("s", "a") : ""; },
       {"+RateLimitHitsWithoutTraffic warning"}},
      {"wide and thin", [](int step) { return ManyApis(step, 100); }, {wide_warning}},
      {"wide and deep, beside one caller's warning",
       [](int step) { return ManyApis(step, 10) + (step == 1 ? Traffic(150, 3) : ""); },
       {warning, wide_critical}},
      {"one bad version",
       [](int) {
         return Traffic(100, 10, "a", R"(,"version":2)") + Traffic(5000, 0, "a", R"(,"version":1)");
       },
       {warning, critical}},
  };
}

std::string FiringSamples(const Alerts& alerts) {
  std::string list;
  for (const auto& [labels, alert] : alerts) {
    if (!alert.firing()) continue;
    list += R"({value: 1, labels: 'ALERTS{alertstate="firing")";
    for (const auto& [name, value] : labels) list += fmt::format(",{}=\"{}\"", name, value);
    list += "}'}, ";
  }
  return list;
}

// One promtool test, whose input is what the agent serves and whose expected alerts are its own.
std::string PromtoolCase(const Scenario& scenario) {
  constexpr int kSteps = 72;
  Watch watch;
  watch.options.resolve_after = 0s;  // damping is the one intended difference
  std::map<std::string, std::vector<std::string>> series;
  std::vector<std::string> firing;
  for (int step = 0; step < kSteps; ++step) {
    watch.Step(scenario.lines(step));
    for (Sample sample : ParseExposition(watch.counter.Text(true)).all) {
      if (!sample.labels.contains("api")) continue;
      sample.labels.insert({{"job", "any"}, {"instance", "host"}});
      series.try_emplace(sample.Series(), kSteps, "_").first->second[step] =
          fmt::format("{}", sample.value);
    }
    firing.push_back(FiringSamples(watch.alerts));
  }
  std::set<std::string> fired(watch.news.begin(), watch.news.end());
  std::erase_if(fired, [](const std::string& item) { return item.starts_with('-'); });
  EXPECT_EQ(fired, scenario.fires) << scenario.name;

  std::string text = "- interval: 10s\n  input_series:\n";
  for (const auto& [name, values] : series) {
    text += fmt::format("  - {{series: '{}', values: '{}'}}\n", name, fmt::join(values, " "));
  }
  text += "  promql_expr_test:\n";
  // The two may differ by a scrape or two at the moment of a change, and at no other.
  for (int step = 2; step < kSteps - 2; ++step) {
    if (firing[step - 2] != firing[step + 2]) continue;
    text += fmt::format(
        "  - {{eval_time: {}s, exp_samples: [{}], expr: "
        "'ALERTS{{alertstate=\"firing\",alertname=~\"{}|{}|{}\"}}'}}\n",
        step * 10, firing[step], kRatioHigh, kServiceRatioHigh, kHitsWithoutTraffic);
  }
  return text;
}

TEST(Evaluator, AgreesWithTheShippedRules) {
  std::string text = fmt::format("rule_files: ['{}']\nevaluation_interval: 10s\ntests:\n",
                                 SourcePath("alert-rules/throttlewatch.rules.yml"));
  for (const Scenario& scenario : Scenarios()) text += PromtoolCase(scenario);
  const TempDir dir;
  WriteFile(dir / "cases.yml", text);
  const Finished promtool = RunCommand({"promtool", "test", "rules", dir / "cases.yml"});
  EXPECT_EQ(promtool.status, 0) << promtool.err.substr(0, 3000);
}

TEST(Evaluator, AClockThatStepsBackDoesNotHoldAPendingAlert) {
  Watch watch;
  watch.Run(30s, Traffic(100, 2));
  watch.counter.now -= 1h;
  watch.Run(80s, Traffic(100, 2));
  EXPECT_THAT(watch.news, ElementsAre("+RateLimitRatioHigh warning"));
}

}  // namespace
}  // namespace throttlewatch::test
