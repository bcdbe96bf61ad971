// The agent as an unprivileged user, as it is installed.
#include <gmock/gmock.h>

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "support/agent.h"
#include "support/log_lines.h"

namespace throttlewatch::test {
namespace {

// Run by root, the tests start the agent as "nobody" with the group "adm". Run by anyone else, they
// are unprivileged already, and the modes below shut out a file's owner too.
class Permissions : public testing::Test {
 protected:
  static constexpr gid_t kAdm = 4;

  Permissions() {
    std::filesystem::create_directory(dir_ / "var");
    SetMode(".", 0755);
    SetMode("var", 0777);
    if (root_) {
      // The build folder may be out of that user's reach.
      std::filesystem::copy_file(BuiltPath("throttlewatch"), dir_ / "throttlewatch");
      SetMode("throttlewatch", 0755);
      program_ = {"setpriv",          "--reuid=65534",
                  "--regid=65534",    "--groups=" + std::to_string(kAdm),
                  "--pdeathsig=keep", dir_ / "throttlewatch"};
    }
    WriteLog("app.log", 0644);
  }

  ~Permissions() override { SetMode("var", 0777); }

  void SetMode(std::string_view name, mode_t mode) {
    Checked(chmod((dir_ / name).c_str(), mode), "change a mode");
  }

  void WriteLog(std::string_view name, mode_t mode) {
    WriteFile(dir_ / name, "");
    if (root_) Checked(chown((dir_ / name).c_str(), 0, kAdm), "change an owner");
    SetMode(name, mode);
  }

  const bool root_ = geteuid() == 0;
  const TempDir dir_;
  Arguments program_ = Program();
};

TEST_F(Permissions, ALogThatOnlyItsGroupMayReadIsRead) {
  WriteLog("app.log", 0640);
  const Agent agent(dir_, {"app.log"}, program_);
  AppendFile(dir_ / "app.log", RequestLines("s", "a", 3));
  EXPECT_TRUE(agent.Shows("requests_total", {}, 3));
  EXPECT_EQ(agent.Scrape().Sum("input_errors"), 0);
}

TEST_F(Permissions, AClosedFolderIsNamedAndRecoversWithNoRestart) {
  for (const char* input : {"private/app.log", "private/*.log"}) {
    SCOPED_TRACE(input);
    WriteLog("private/app.log", 0644);
    SetMode("private", root_ ? 0700 : 0);
    const Agent agent(dir_, {"--no-state", input}, program_);
    EXPECT_TRUE(agent.Shows("input_errors", {}, 1));
    EXPECT_TRUE(agent.Logs("ermission denied"));
    EXPECT_THAT(agent.log(), testing::ContainsRegex("folder [^ ]*private[^/]"));

    SetMode("private", 0755);
    EXPECT_TRUE(agent.Shows("input_errors", {}, 0));
    AppendFile(dir_ / "private/app.log", RequestLines("s", "a", 3));
    EXPECT_TRUE(agent.Shows("requests_total", {}, 3));
  }
}

TEST_F(Permissions, AReadOnlyStateFolderLeavesTheAgentServing) {
  SetMode("var", 0555);
  const Agent agent(dir_, {"app.log"}, program_);
  AppendFile(dir_ / "app.log", RequestLines("s", "a", 3));
  EXPECT_TRUE(agent.Shows("requests_total", {}, 3));
  EXPECT_TRUE(agent.Shows("state_healthy", {}, 0));
  EXPECT_TRUE(agent.Logs("ermission denied"));
}

TEST_F(Permissions, StateThatCanBeNeitherReplacedNorRemovedGivesOnlyItsOffsets) {
  Agent first(dir_, {"app.log"}, program_);
  AppendFile(dir_ / "app.log", RequestLines("s", "saved", 5));
  ASSERT_TRUE(first.Shows("requests_total", {}, 5));
  SetMode("var", 0555);
  AppendFile(dir_ / "app.log", RequestLine("s", "unsaved"));
  ASSERT_TRUE(first.Shows("requests_total", {}, 6));
  first.Stop(SIGKILL);

  const Agent second(dir_, {"app.log"}, program_);
  AppendFile(dir_ / "app.log", RequestLine("s", "new"));
  ASSERT_TRUE(second.Shows("requests_total", {{"api", "new"}}, 1));
  EXPECT_EQ(second.Scrape().Sum("requests_total", {{"api", "unsaved"}}), 1);
  EXPECT_EQ(second.Scrape().Sum("requests_total"), 2);
}

}  // namespace
}  // namespace throttlewatch::test
