// Lines that were written while the agent was down.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "support/faults.h"
#include "support/log_lines.h"
#include "support/prometheus.h"

namespace throttlewatch::test {
namespace {

constexpr double kDaySeconds = 86400;

std::string WrittenAgo(double seconds) {
  static const auto kNow = static_cast<double>(std::time(nullptr));
  return fmt::format(R"(,"ts":{:.3f})", kNow - seconds);
}

// Leaves the state of an agent that stopped three days ago.
Arguments StopThreeDaysAgo(const TempDir& dir) {
  WriteFile(dir / "c.yml", "inputs: [app.log, hits.log]\nalerts: {for: 0s, interval: 200ms}");
  WriteFile(dir / "app.log", "");
  WriteFile(dir / "hits.log", "");
  const Fault fault(dir, "three-days-ago");
  Agent(dir, {"--config.file", "c.yml"}, ProgramWithFaults()).Stop(SIGTERM);
  return {"--config.file", "c.yml"};
}

// "old" had an incident two days ago. "live" was clean until a minute ago.
void WriteBacklog(const TempDir& dir) {
  std::string lines;
  for (int i = 0; i < 20'000; ++i) {
    const std::string time = WrittenAgo(2 * kDaySeconds - i) + std::string(500, ' ');
    lines += RequestLine("s", "old", 429, time) + RequestLine("s", "live", 200, time);
  }
  for (int i = 0; i < 20; ++i) lines += RequestLine("s", "live", 429, WrittenAgo(60 - i));
  AppendFile(dir / "app.log", lines);
}

TEST(CatchingUp, OldLinesAreCountedButNeitherFireNorDilute) {
  const TempDir dir;
  const Arguments arguments = StopThreeDaysAgo(dir);
  WriteBacklog(dir);
  const Agent agent(dir, arguments);
  ASSERT_TRUE(agent.Shows("requests_total", {}, 40'020));
  EXPECT_TRUE(agent.Logs("requests: 40,020, refused: 20,020; s on old had the most"));
  EXPECT_TRUE(agent.Logs("s is rate limited on live. 100.0% refused: 20 of 20"));
  EXPECT_THAT(agent.log(), testing::Not(testing::HasSubstr("rate limited on old")));
}

TEST(CatchingUp, ARefusalInTwoFilesOfUnlikeShapeCountsOnce) {
  const TempDir dir;
  const Arguments arguments = StopThreeDaysAgo(dir);
  std::string requests;
  std::string hits;
  for (int i = 0; i < 300'000; ++i) {
    const std::string time = WrittenAgo(2 * kDaySeconds - i * 0.1);
    const bool refused = i >= 220'000;
    requests += RequestLine("s", "a", refused ? 429 : 200, time);
    if (refused) hits += HitLine("s", "a", time);
  }
  AppendFile(dir / "app.log", requests);
  AppendFile(dir / "hits.log", hits);
  const Agent agent(dir, arguments);
  ASSERT_TRUE(agent.Shows("lines_total", {}, 380'000));
  EXPECT_EQ(agent.Scrape().Sum("rate_limited_total"), 80'000);
}

TEST(PrometheusCatchingUp, SeesNoIncreaseFromOldLines) {
  const TempDir dir;
  const Arguments arguments = StopThreeDaysAgo(dir);
  WriteBacklog(dir);
  std::optional<Fault> slow(std::in_place, dir, "slow-reads");
  const Agent agent(dir, arguments, ProgramWithFaults());
  const Prometheus prometheus({agent.http_port()});
  ASSERT_TRUE(prometheus.Finds("max_over_time(throttlewatch_input_lag_bytes[5m]) > 0"));
  slow.reset();
  ASSERT_TRUE(prometheus.Finds("sum(throttlewatch_requests_total) == 40020"));
  AppendFile(dir / "app.log", RequestLines("s", "live", 10, 10));
  const std::string ratio = "caller:throttlewatch_rate_limited_per_request:ratio5m";
  EXPECT_TRUE(prometheus.Finds(ratio + "{api='live'} == 1"));
  EXPECT_THAT(prometheus.Query(ratio + "{api='old'}"), testing::IsEmpty());
}

}  // namespace
}  // namespace throttlewatch::test
