// A mount, a disk or a reader that hangs must not silence the agent.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>

#include "support/faults.h"
#include "support/http.h"
#include "support/http_sink.h"
#include "support/log_lines.h"
#include "support/loopback.h"
#include "support/wait.h"

namespace throttlewatch::test {
namespace {

using testing::HasSubstr;

TEST(DeadMount, IsNamedWhileScrapesAlertsAndSigtermGoOn) {
  const TempDir dir;
  const HttpSink chat;
  WriteFile(
      dir / "c.yml",
      "inputs: [app.log, mount/b.log]\nalerts: {interval: 200ms, notify: [{type: slack, url: '" +
          chat.Url() + "'}]}");
  Agent agent(dir, {"--config.file", "c.yml"}, ProgramWithFaults());
  const auto health = [&] { return HttpGet(agent.http_port(), "/-/healthy").status; };
  AppendFile(dir / "app.log", RequestLines("s", "a", 5));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 5));
  {
    const Fault fault(dir, "dead-mount");
    ASSERT_TRUE(agent.Shows("input_stuck", {{"input", dir / "mount/b.log"}}, 1));
    EXPECT_EQ(agent.Scrape().Sum("input_stuck"), 1);
    EXPECT_EQ(agent.Scrape().Sum("requests_total"), 5);
    EXPECT_EQ(health(), 503);
    ASSERT_TRUE(chat.Receives(1));
    EXPECT_THAT(chat.requests()[0].body, HasSubstr("is stuck reading " + dir / "mount/b.log"));
    AppendFile(dir / "app.log", RequestLines("s", "a", 2));
  }
  EXPECT_TRUE(agent.Shows("requests_total", {}, 7));
  EXPECT_EQ(health(), 200);
  ASSERT_TRUE(chat.Receives(2));
  EXPECT_THAT(chat.requests()[1].body, HasSubstr("RESOLVED"));

  const Fault fault(dir, "dead-mount");
  ASSERT_TRUE(WaitFor([&] { return health() == 503; }));
  EXPECT_EQ(agent.Stop(SIGTERM), 0);
}

TEST(LargeArchive, DoesNotHoldUpScrapesWhileItIsUnpacked) {
  const TempDir dir;
  Agent agent(dir, {"app.log"}, ProgramWithFaults());
  const std::string read = RequestLines("s", "read", 5);
  AppendFile(dir / "app.log", read);
  ASSERT_TRUE(agent.Shows("requests_total", {}, 5));
  {
    const Fault fault(dir, "endless-archive");
    const Fault armed(dir, "endless-archive-armed");
    agent.process().Pause();
    WriteFile(dir / "app.log.1.gz", RunCommand({"gzip"}, read + RequestLine("s", "unread")).out);
    WriteFile(dir / "app.log", "");
    agent.process().Resume();
    ASSERT_TRUE(
        WaitFor([&] { return !std::filesystem::exists(dir / "fault-endless-archive-armed"); }));
    EXPECT_EQ(agent.Scrape().Sum("requests_total"), 5);
  }
  EXPECT_TRUE(agent.Shows("requests_total", {}, 6));
}

TEST(HungDisk, CostsTheCountersButNoLines) {
  const TempDir dir;
  {
    Agent agent(dir, {"app.log"}, ProgramWithFaults());
    AppendFile(dir / "app.log", RequestLines("s", "saved", 5));
    ASSERT_TRUE(agent.Shows("requests_total", {}, 5));
    const Fault fault(dir, "hung-sync");
    AppendFile(dir / "app.log", RequestLine("s", "shown"));
    // The scrape is answered once its save has missed the deadline.
    ASSERT_TRUE(agent.Shows("requests_total", {}, 6));
    EXPECT_EQ(agent.Scrape().Sum("state_healthy"), 0);
    EXPECT_TRUE(agent.Logs("too slow"));
    agent.Stop(SIGKILL);
  }
  AppendFile(dir / "app.log", RequestLines("s", "while-down", 2));
  const Agent agent(dir, {"app.log"});
  EXPECT_TRUE(agent.Shows("requests_total", {{"api", "while-down"}}, 2));
  EXPECT_EQ(agent.Scrape().Sum("requests_total", {{"api", "saved"}}), std::nullopt);
}

TEST(HungDisk, LosesNothingIfItComesBack) {
  const TempDir dir;
  Agent agent(dir, {"app.log"}, ProgramWithFaults());
  {
    const Fault fault(dir, "hung-sync");
    AppendFile(dir / "app.log", RequestLines("s", "a", 5));
    ASSERT_TRUE(agent.Shows("state_healthy", {}, 0));
    ASSERT_TRUE(agent.Shows("requests_total", {}, 5));
  }
  ASSERT_TRUE(agent.Shows("state_healthy", {}, 1));
  agent.Stop(SIGKILL);
  EXPECT_TRUE(Agent(dir, {"app.log"}).Shows("requests_total", {}, 5));
  EXPECT_FALSE(std::filesystem::exists(dir / "var/state.offsets"));
}

TEST(UnreadStandardError, StopsNeitherScrapesNorNotificationsNorSigterm) {
  const TempDir dir;
  const HttpSink chat;
  const int port = FreePort();
  Checked(mkfifo((dir / "pipe").c_str(), 0600), "make a pipe");
  const Descriptor pipe(open((dir / "pipe").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write(pipe.get(), "filler\n", 7) > 0) {
  }
  std::string lines;
  for (int i = 0; i < 200; ++i) lines += RequestLines("s", std::to_string(i), 5, 5);
  WriteFile(dir / "app.log", lines);
  WriteFile(dir / "c.yml",
            "inputs: [app.log]\nalerts: {for: 0s, interval: 200ms, notify: [{type: slack, url: '" +
                chat.Url() + "'}]}");
  Process agent(Concat(Program({"sh", "-c", R"(exec "$0" "$@" 2>pipe)"}),
                       RunArguments({"--config.file", "c.yml", "--from-start",
                                     "--web.listen-address", "127.0.0.1:" + std::to_string(port)})),
                dir.path());
  ASSERT_TRUE(chat.Receives(1));
  EXPECT_EQ(HttpGet(port, "/metrics").status, 200);
  agent.Signal(SIGTERM);
  EXPECT_EQ(agent.Wait(), 0);
}

}  // namespace
}  // namespace throttlewatch::test
