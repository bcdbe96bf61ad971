// What the offline commands make of the things that a glob can match.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "support/agent.h"
#include "support/log_lines.h"

namespace throttlewatch::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string OnOneLine(const std::string& text) {
  std::string joined;
  std::istringstream words(text);
  for (std::string word; words >> word;) joined += word + ' ';
  return joined;
}

TEST(OddFiles, AreNamedAndTheOthersAreRead) {
  const TempDir dir;
  WriteFile(dir / "a.log", RequestLines("s", "plain", 3));
  WriteFile(dir / "a.log.1", RunCommand({"zstd"}, RequestLines("s", "packed", 3)).out);
  WriteFile(dir / "a.log.2", "BZh11AY&SY");
  WriteFile(dir / "a.log.3", RunCommand({"gzip"}, RequestLines("s", "cut", 3)).out.substr(0, 30));
  WriteFile(dir / "a.log.4", R"([{"pad":")" + std::string(2 << 20, 'x') + "\"}]\n");
  Checked(mkfifo((dir / "a.log.pipe").c_str(), 0600), "make a pipe");
  for (const char* command : {"report", "check"}) {
    const Finished run = RunProgram(dir, {command, "a.log*"});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(
        OnOneLine(run.out),
        AllOf(HasSubstr(" plain "), HasSubstr(" packed "), HasSubstr("a.log.2: it is packed with"),
              HasSubstr("a.log.3 to its end"), HasSubstr("JSON array on one line")));
    EXPECT_THAT(run.err, HasSubstr("a.log.pipe: it is a pipe"));
  }
}

TEST(OddFiles, KeepTheOptionsOfTheInputThatNamesThemInAnyWay) {
  const TempDir dir;
  for (const char* name : {"releases/7/a.log", "one.log", "deep/b.log", "gone/c.log.1"}) {
    WriteFile(dir / name, R"({"api":"a","status":200})");
  }
  std::filesystem::create_directory_symlink("releases/7", dir / "current");
  WriteFile(dir / "c.yml", R"(inputs:
  - {path: current/a.log, service: linked}
  - {path: '{one,two}.log', service: braced}
  - {path: 'deep/**/*.log', service: nested}
  - {path: 'gone/*.log', service: rotated})");
  for (const char* command : {"report", "check"}) {
    EXPECT_THAT(
        RunProgram(dir, {command, "--config.file", "c.yml", "releases/7/a.log", "one.log",
                         "deep/b.log", "gone/c.log.1"})
            .out,
        AllOf(HasSubstr("linked"), HasSubstr("braced"), HasSubstr("nested"), HasSubstr("rotated")));
  }
}

}  // namespace
}  // namespace throttlewatch::test
