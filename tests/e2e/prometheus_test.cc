// The agent under a real Prometheus, with the shipped rules as they are.
#include <gmock/gmock.h>

#include <set>

#include "support/agent.h"
#include "support/log_lines.h"
#include "support/loopback.h"
#include "support/prometheus.h"

namespace throttlewatch::test {
namespace {

std::set<std::string> ActiveAlerts(const Prometheus& prometheus, const std::string& state) {
  std::set<std::string> alerts;
  for (Sample& alert : prometheus.Query("ALERTS{alertstate='" + state + "'}")) {
    alerts.insert(alert.labels["api"] + " " + alert.labels["alertname"] + " " +
                  alert.labels["severity"]);
  }
  return alerts;
}

// One test, so that the scenarios share the minute that each alert waits.
TEST(PrometheusAlerts, FireForTheRightCallersAndNoOthers) {
  const TempDir dir;
  const Agent agent(dir, {"app.log"});
  const Prometheus prometheus({agent.http_port()});

  AppendFile(dir / "app.log", RequestLines("shop", "half-percent", 1000, 5) +
                                  RequestLines("shop", "two-percent", 1000, 20) +
                                  RequestLines("shop", "ten-percent", 1000, 100) +
                                  RequestLines("shop", "lone", 10, 1));
  for (int i = 0; i < 5; ++i) AppendFile(dir / "app.log", HitLine("shop", "hits-only"));
  // This caller's whole life is one datagram, so no scrape can see it grow.
  SendDatagram(agent.udp_port(), RequestLines("job", "burst", 20, 10));

  ASSERT_TRUE(prometheus.Finds("count(ALERTS{alertstate='firing'}) >= 6", 2 * kPatience));
  EXPECT_THAT(ActiveAlerts(prometheus, "firing"),
              testing::UnorderedElementsAre("two-percent RateLimitRatioHigh warning",
                                            "ten-percent RateLimitRatioHigh warning",
                                            "ten-percent RateLimitRatioHigh critical",
                                            "hits-only RateLimitHitsWithoutTraffic warning",
                                            "burst RateLimitRatioHigh warning",
                                            "burst RateLimitRatioHigh critical"));
  EXPECT_THAT(ActiveAlerts(prometheus, "pending"), testing::IsEmpty());

  const std::string ratio = "caller:throttlewatch_rate_limited_per_request:ratio5m";
  const Samples ratios{prometheus.Query(ratio)};
  EXPECT_EQ(ratios.Sum(ratio, {{"api", "half-percent"}}), 0.005);
  EXPECT_EQ(ratios.Sum(ratio, {{"api", "two-percent"}}), 0.02);
  EXPECT_EQ(ratios.Sum(ratio, {{"api", "ten-percent"}}), 0.1);
  EXPECT_EQ(ratios.Sum(ratio, {{"api", "lone"}}), 0.1);
  EXPECT_EQ(ratios.Sum(ratio, {{"api", "burst"}}), 0.5);
  EXPECT_EQ(ratios.Sum(ratio, {{"api", "hits-only"}}), std::nullopt);
}

TEST(PrometheusPair, BothSeeANewbornBurst) {
  const TempDir dir;
  const Agent agent(dir);
  const Prometheus first({agent.http_port()});
  const Prometheus second({agent.http_port()});
  SendDatagram(agent.udp_port(), RequestLines("job", "burst", 20, 10));
  for (const Prometheus* server : {&first, &second}) {
    EXPECT_TRUE(server->Finds("caller:throttlewatch_rate_limited_per_request:ratio5m == 0.5"));
  }
}

TEST(PrometheusScrape, StaysUpWithBadBytesInLabels) {
  const std::vector<std::string> apis = {
      "a\xff",  R"(b\ud800)", R"(c\u0000)", std::string("d\0", 2),
      R"(e\")", R"(f\\)",     R"(g\nh)",    std::string(199, 'i') + "\xe2\x82\xac"};
  const TempDir dir;
  const Agent agent(dir, {"app.log"});
  for (const std::string& api : apis) AppendFile(dir / "app.log", RequestLine("shop", api));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 8));

  const Prometheus prometheus({agent.http_port()});
  EXPECT_TRUE(prometheus.Finds("up == 1"));
  EXPECT_TRUE(prometheus.Finds("count(throttlewatch_requests_total == 1) == 8"));
  for (const std::string& api : agent.Scrape().LabelValues("requests_total", "api")) {
    EXPECT_LE(api.size(), 200U);
  }
}

}  // namespace
}  // namespace throttlewatch::test
