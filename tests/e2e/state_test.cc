// The state file, through restarts, damage and a full disk.
#include <gmock/gmock.h>

#include <sys/resource.h>

#include <csignal>

#include "support/agent.h"
#include "support/faults.h"
#include "support/log_lines.h"
#include "support/loopback.h"
#include "support/wait.h"

namespace throttlewatch::test {
namespace {

using testing::HasSubstr;

// Leaves a log of 5 lines, and a state that has counted them.
void CountFiveAndStop(const TempDir& dir, int signal = SIGTERM) {
  Agent agent(dir, {"app.log"});
  AppendFile(dir / "app.log", RequestLines("s", "old", 5));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 5));
  agent.Stop(signal);
}

// Appends a line, and gives the total once the agent has read as far as that.
std::optional<double> TotalAfterOneMore(const TempDir& dir, const Agent& agent) {
  AppendFile(dir / "app.log", RequestLine("s", "new"));
  EXPECT_TRUE(agent.Shows("requests_total", {{"api", "new"}}, 1));
  return agent.Scrape().Sum("requests_total");
}

TEST(State, IsWrittenBeforeTheAgentIsReady) {
  const TempDir dir;
  WriteFile(dir / "app.log", RequestLines("s", "history", 9));
  Agent(dir, {"app.log"}).Stop(SIGKILL);
  EXPECT_THAT(ReadFile(dir / "var/state"), testing::StartsWith("throttlewatch state 2\n"));
  AppendFile(dir / "app.log", RequestLines("s", "while-down", 2));
  EXPECT_EQ(TotalAfterOneMore(dir, Agent(dir, {"app.log"})), 3);
}

TEST(State, CarriesCountsAndLinesWrittenMeanwhileOverAStopOrACrash) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const TempDir dir;
    CountFiveAndStop(dir, signal);
    AppendFile(dir / "app.log", RequestLines("s", "while-down", 2));
    EXPECT_EQ(TotalAfterOneMore(dir, Agent(dir, {"app.log"})), 8) << "signal " << signal;
  }
}

TEST(State, KeepsADatagramThatAScrapeHasShownAndThatItsRatioIsKnown) {
  const TempDir dir;
  Agent first(dir);
  SendDatagram(first.udp_port(), RequestLine("s", "a"));
  ASSERT_TRUE(first.Shows("requests_total", {}, 1));
  first.Stop(SIGKILL);
  const Samples samples = Agent(dir).Scrape();
  EXPECT_EQ(samples.Sum("requests_total"), 1);
  EXPECT_EQ(samples.Sum("ratio_known"), 1);
}

TEST(State, IsNotKeptWithNoState) {
  const TempDir dir;
  const Arguments program = Program({"env", "XDG_STATE_HOME=" + dir / "home"});
  EXPECT_EQ(Agent(dir, {"--no-state"}, program).Scrape().Sum("state_healthy"), std::nullopt);
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST(State, IsNotWrittenWhileNothingChanges) {
  const TempDir dir;
  const Agent agent(dir, {"app.log"});
  ASSERT_EQ(TotalAfterOneMore(dir, agent), 1);
  // Any save renames a file in the folder.
  const auto changed = std::filesystem::last_write_time(dir / "var");
  EXPECT_TRUE(Stays(
      [&] {
        agent.Scrape();
        return std::filesystem::last_write_time(dir / "var") == changed;
      },
      std::chrono::seconds(6)));  // longer than the time between periodic saves
}

TEST(State, ThatIsCorruptIsSetAsideAndNoHistoryBecomesTraffic) {
  const std::map<std::string, void (*)(std::string&)> damages = {
      {"emptied", [](std::string& bytes) { bytes.clear(); }},
      {"halved", [](std::string& bytes) { bytes.resize(bytes.size() / 2); }},
      {"zeroed", [](std::string& bytes) { bytes.assign(bytes.size(), '\0'); }},
      {"one bit flipped", [](std::string& bytes) { bytes[bytes.size() / 2] ^= 1; }}};
  for (const auto& [name, damage] : damages) {
    SCOPED_TRACE(name);
    const TempDir dir;
    CountFiveAndStop(dir);
    std::string bytes = ReadFile(dir / "var/state");
    damage(bytes);
    WriteFile(dir / "var/state", bytes);

    const Agent agent(dir, {"app.log"});
    EXPECT_EQ(TotalAfterOneMore(dir, agent), 1);
    EXPECT_TRUE(agent.Logs("state.corrupt"));
    EXPECT_EQ(ReadFile(dir / "var/state.corrupt"), bytes);
    EXPECT_GE(agent.Scrape().Sum("state_failures_total"), 1);
  }
}

TEST(State, OfANewerFormatIsRefusedAndLeftUntouched) {
  const TempDir dir;
  const std::string newer = "throttlewatch state 999\nwhatever a later release writes";
  WriteFile(dir / "var/state", newer);
  const Finished finished = RunProgram(dir, RunArguments({"app.log"}));
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("var/state"), HasSubstr("newer")));
  EXPECT_EQ(ReadFile(dir / "var/state"), newer);
}

TEST(State, SurvivesOneReadError) {
  const TempDir dir;
  CountFiveAndStop(dir);
  const Fault fault(dir, "one-read-error");
  EXPECT_EQ(Agent(dir, {"app.log"}, ProgramWithFaults()).Scrape().Sum("requests_total"), 5);
  EXPECT_FALSE(std::filesystem::exists(dir / "fault-one-read-error")) << "no read failed";
}

TEST(State, IsSavedBetweenScrapesForADatagramButNotForAFile) {
  const TempDir dir;
  const Agent agent(dir, {"app.log"});
  const std::string saved = ReadFile(dir / "var/state");
  const auto is_unchanged = [&] { return ReadFile(dir / "var/state") == saved; };
  AppendFile(dir / "app.log", RequestLine("s", "a"));
  EXPECT_TRUE(Stays(is_unchanged, std::chrono::seconds(6)));
  SendDatagram(agent.udp_port(), RequestLine("s", "a"));
  EXPECT_TRUE(WaitFor([&] { return !is_unchanged(); }));
}

TEST(State, RefusesASecondAgent) {
  const TempDir dir;
  const Agent first(dir, {"app.log"});
  const Finished second = RunProgram(dir, RunArguments({"app.log"}));
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, testing::AllOf(HasSubstr("another"), HasSubstr("--state-dir")));
  EXPECT_EQ(TotalAfterOneMore(dir, first), 1);
  EXPECT_EQ(first.Scrape().Sum("state_healthy"), 1);
}

// A limit on file size fails a write part-way, as a full disk does, and needs no right to mount.
class FullDisk : public testing::Test {
 protected:
  void SetUp() override {
    AppendFile(dir_ / "app.log", RequestLines("s", "old", 5));
    ASSERT_TRUE(agent_.Shows("requests_total", {}, 5));
    LimitFileBytes(32);
    ASSERT_EQ(TotalAfterOneMore(dir_, agent_), 6);
  }

  void LimitFileBytes(rlim_t bytes) {
    rlimit limit{};
    Checked(getrlimit(RLIMIT_FSIZE, &limit), "read the file size limit");
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    Checked(prlimit(agent_.process().pid(), RLIMIT_FSIZE, &limit, nullptr), "limit file size");
  }

  const TempDir dir_;
  Agent agent_{dir_, {"app.log"}};
};

TEST_F(FullDisk, LeavesTheAgentServingAndTheNextStartAtZeroRatherThanALittleLower) {
  EXPECT_TRUE(agent_.Shows("state_healthy", {}, 0));
  EXPECT_GE(agent_.Scrape().Sum("state_failures_total"), 1);
  EXPECT_TRUE(agent_.Logs("File too large"));
  agent_.Stop(SIGKILL);
  EXPECT_FALSE(std::filesystem::exists(dir_ / "var/state"));
  AppendFile(dir_ / "app.log", RequestLines("s", "while-down", 2));
  const Agent agent(dir_, {"app.log"});
  EXPECT_TRUE(agent.Shows("requests_total", {{"api", "while-down"}}, 2));
  EXPECT_EQ(agent.Scrape().Sum("requests_total", {{"api", "old"}}), std::nullopt);
}

TEST_F(FullDisk, IsRecoveredFromOnceThereIsRoom) {
  ASSERT_TRUE(agent_.Shows("state_healthy", {}, 0));
  LimitFileBytes(RLIM_INFINITY);
  ASSERT_TRUE(agent_.Shows("state_healthy", {}, 1));
  agent_.Stop(SIGKILL);
  EXPECT_EQ(Agent(dir_, {"app.log"}).Scrape().Sum("requests_total"), 6);
}

}  // namespace
}  // namespace throttlewatch::test
