// Files and standard input, where the whole process matters.
#include <gmock/gmock.h>

#include "support/agent.h"
#include "support/log_lines.h"
#include "support/wait.h"

namespace throttlewatch::test {
namespace {

TEST(Stdin, IsReadToItsEndAndTheAgentKeepsServing) {
  const TempDir dir;
  Agent agent(dir, {"-", "app.log"});
  const std::string line = RequestLine("s", "piped");
  agent.process().Write(RequestLines("s", "piped", 5000) + line.substr(0, 20));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 5000));
  agent.process().Write(line.substr(20, line.size() - 21));  // the rest, with no newline
  agent.process().CloseInput();
  ASSERT_TRUE(agent.Shows("requests_total", {}, 5001));

  AppendFile(dir / "app.log", RequestLine("s", "filed"));
  EXPECT_TRUE(agent.Shows("requests_total", {}, 5002));
  EXPECT_EQ(agent.Scrape().Sum("lines_total", {{"result", "malformed"}}), 0);
}

TEST(Stdin, MayBeARegularFile) {
  const TempDir dir;
  WriteFile(dir / "saved", RequestLines("s", "a", 7));
  const Agent agent(dir, {"-"}, Program({"sh", "-c", R"(exec "$@" <saved)", "sh"}));
  EXPECT_TRUE(agent.Shows("requests_total", {}, 7));
}

TEST(Files, AMissingOneIsWaitedForWithAWarning) {
  const TempDir dir;
  const Agent agent(dir, {"later/app.log"});
  EXPECT_TRUE(agent.Logs("later/app.log"));
  EXPECT_THAT(agent.log(), testing::ContainsRegex("(warn|WARN)[^\n]*later/app.log"));
  WriteFile(dir / "later/app.log", RequestLines("s", "a", 3));
  EXPECT_TRUE(agent.Shows("requests_total", {}, 3));
}

TEST(Files, ALinkNamesTheServiceAfterARestartAndInARotatedCopy) {
  const TempDir dir;
  const std::string unnamed = R"({"api":"a","status":200})"
                              "\n";
  WriteFile(dir / "real/target.log", "");
  std::filesystem::create_symlink(dir / "real/target.log", dir / "billing.log");
  const auto expect_billed = [&](int lines) {
    Agent agent(dir, {"billing.log"});
    AppendFile(dir / "real/target.log", unnamed);
    EXPECT_TRUE(agent.Shows("requests_total", {{"service", "billing"}}, lines));
    agent.Stop(SIGTERM);
  };
  expect_billed(1);
  expect_billed(2);

  AppendFile(dir / "real/target.log", unnamed);
  std::filesystem::copy_file(dir / "real/target.log", dir / "real/target.log.1");
  std::filesystem::resize_file(dir / "real/target.log", 0);
  expect_billed(4);
}

TEST(Files, HistoryIsNotTrafficAndTheLogSaysSo) {
  const TempDir dir;
  WriteFile(dir / "app.log", RequestLines("s", "history", 10, 5));
  const Agent agent(dir, {"app.log"});
  AppendFile(dir / "app.log", RequestLine("s", "traffic"));
  ASSERT_TRUE(agent.Shows("requests_total", {{"api", "traffic"}}, 1));
  EXPECT_EQ(agent.Scrape().Sum("lines_total"), 1);
  EXPECT_TRUE(agent.Logs("--from-start"));
}

TEST(Files, ABadLineCostsOnlyItselfAndIsLoggedByPlaceNotByText) {
  const TempDir dir;
  const Agent agent(dir, {"app.log"});
  WriteFile(dir / "app.log", RequestLine("s", "a") + "password=hunter2\n" +
                                 "{\"token\":\"hunter2\n\n" + RequestLine("s", "a"));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 2));
  const Samples samples = agent.Scrape();
  EXPECT_EQ(samples.Sum("lines_total"), 4);
  EXPECT_EQ(samples.Sum("lines_total", {{"result", "ignored"}}), 1);
  EXPECT_EQ(samples.Sum("line_problems_total", {{"cause", "broken_json"}}), 1);
  EXPECT_TRUE(agent.Logs("app.log:2"));
  EXPECT_THAT(agent.log(), testing::Not(testing::HasSubstr("hunter2")));
}

TEST(Files, FiveHundredAreFollowedWithSixtyFourDescriptors) {
  const TempDir dir;
  const Agent agent(dir, {"logs/*.log"}, Program({"prlimit", "--nofile=64"}));
  for (const int round : {1, 2}) {
    for (int i = 0; i < 500; ++i) {
      const std::string name = std::to_string(i);
      AppendFile(dir / ("logs/" + name + ".log"),
                 RequestLine("round" + std::to_string(round), name));
    }
    ASSERT_TRUE(agent.Shows("requests_total", {}, 500 * round));
  }
  const Samples samples = agent.Scrape();
  EXPECT_EQ(samples.Select("ratio_known").size(), 1000U);
  EXPECT_EQ(samples.Sum("input_files"), 500);
  EXPECT_EQ(samples.Sum("input_errors"), 0);
  EXPECT_EQ(samples.Sum("state_healthy"), 1);
}

TEST(Files, ABacklogInOneDoesNotHoldUpANewOne) {
  // Short lines make a backlog that takes as long to read as gigabytes of ordinary ones.
  const TempDir dir;
  std::string block;
  while (block.size() < 1U << 20) block += "{\"status\":200}\n";
  for (int i = 0; i < 400; ++i) AppendFile(dir / "a.log", block);
  const Agent agent(dir, {"--from-start", "*.log"});
  ASSERT_TRUE(WaitFor([&] { return agent.Scrape().Sum("requests_total") > 0; }));

  WriteFile(dir / "b.log", RequestLine("s", "b"));
  ASSERT_TRUE(agent.Shows("requests_total", {{"api", "b"}}, 1));
  EXPECT_GT(agent.Scrape().Sum("input_lag_bytes"), 0) << "b.log waited for the whole of a.log";
}

TEST(Backlog, RefusalsLoggedInTwoFilesStillCountOnce) {
  const TempDir dir;
  std::string requests;
  std::string hits;
  for (int i = 0; i < 125'000; ++i) {
    const std::string more = R"(,"ts":)" + std::to_string(1'798'869'000 + i / 50) +
                             R"(,"request_id":)" + std::to_string(100'000 + i);
    requests += RequestLine("shop", "orders", i % 5 == 0 ? 429 : 200, more);
    if (i % 5 == 0) hits += HitLine("shop", "orders", more);
  }
  WriteFile(dir / "a.log", requests);
  WriteFile(dir / "b.log", hits);
  const Agent agent(dir, {"--from-start", "*.log"});
  ASSERT_TRUE(agent.Shows("lines_total", {}, 150'000));
  EXPECT_EQ(agent.Scrape().Sum("rate_limited_total"), 25'000);
}

}  // namespace
}  // namespace throttlewatch::test
