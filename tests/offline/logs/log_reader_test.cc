#include "offline/logs/log_reader.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include "common/notice.h"
#include "support/files.h"

namespace throttlewatch::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct KeptLines final : LineSink {
  bool Line(std::string_view text, const LinePlace& /*place*/) override {
    lines.emplace_back(text);
    return false;
  }
  void Oversized(const LinePlace& /*place*/) override { lines.emplace_back("(oversized)"); }
  bool IsWhole(std::string_view /*text*/) override { return false; }
  bool Flush(bool /*at_end*/) override { return false; }
  void SetMuted(bool /*muted*/) override {}

  std::vector<std::string> lines;
};

std::vector<std::string> LinesOf(const std::string& path) {
  KeptLines sink;
  LogReader reader(path, 100, sink);
  while (reader.ReadChunk(kTurnBytes)) {
  }
  return sink.lines;
}

std::vector<FoundLog> LogsNamed(const std::vector<std::string>& patterns) {
  return FindLogs(patterns, [](Level, const std::string& notice) { ADD_FAILURE() << notice; });
}

void AppendGzip(const std::string& path, const std::string& text) {
  gzFile file = gzopen(path.c_str(), "ab");
  gzputs(file, text.c_str());
  gzclose(file);
}

TEST(LogReader, GivesALastLineWithNoNewlineAndSkipsALongOne) {
  const TempDir dir;
  WriteFile(dir / "a", "one\n" + std::string(3 * kTurnBytes, 'x') + "\ntwo");
  EXPECT_THAT(LinesOf(dir / "a"), ElementsAre("one", "(oversized)", "two"));
}

TEST(LogReader, ReadsOnlyAsFarAsItIsAsked) {
  const TempDir dir;
  WriteFile(dir / "a", std::string(2 * kTurnBytes, '\n'));
  KeptLines sink;
  LogReader reader(dir / "a", 100, sink);
  EXPECT_TRUE(reader.ReadChunk(kTurnBytes));
  EXPECT_EQ(sink.lines.size(), kTurnBytes);
  EXPECT_EQ(reader.position(), kTurnBytes);
  EXPECT_EQ(reader.size(), 2 * kTurnBytes);
}

TEST(LogReader, InflatesEveryMemberWhateverTheName) {
  const TempDir dir;
  AppendGzip(dir / "a", "one\n");
  AppendGzip(dir / "a", "two\n");
  EXPECT_THAT(LinesOf(dir / "a"), ElementsAre("one", "two"));
}

TEST(LogReader, RefusesWhatItCannotUnpack) {
  const TempDir dir;
  AppendGzip(dir / "whole", "one\ntwo\n");
  std::string bytes = ReadFile(dir / "whole");
  WriteFile(dir / "cut", bytes.substr(0, bytes.size() - 10));
  bytes[bytes.size() - 6] ^= 1;
  WriteFile(dir / "damaged", bytes);
  WriteFile(dir / "bzip2", "BZh1....");
  EXPECT_THAT([&] { LinesOf(dir / "cut"); }, ThrowsMessage<UserError>(HasSubstr("is cut short")));
  EXPECT_THAT([&] { LinesOf(dir / "damaged"); }, ThrowsMessage<UserError>(HasSubstr("is damaged")));
  EXPECT_THAT([&] { LinesOf(dir / "bzip2"); }, ThrowsMessage<UserError>(HasSubstr("unpack it")));
}

TEST(FindLogs, NamesEachFileOnceAndPassesOverAGlobsFolders) {
  const TempDir dir;
  for (const char* name : {"a.log", "b.log", "folder.log/c"}) WriteFile(dir / name, "");
  std::filesystem::create_symlink(dir / "a.log", dir / "link.log");
  std::vector<std::string> paths;
  for (const FoundLog& log : LogsNamed({dir / "b.log", dir / "*.log"})) paths.push_back(log.path);
  EXPECT_THAT(paths, ElementsAre(dir / "b.log", dir / "a.log"));
}

TEST(FindLogs, SaysWhyANameGivesNothing) {
  const TempDir dir;
  EXPECT_THAT([&] { LogsNamed({dir / "a"}); }, ThrowsMessage<UserError>(HasSubstr("No such file")));
  EXPECT_THAT([&] { LogsNamed({dir / "*"}); },
              ThrowsMessage<UserError>(HasSubstr("no file matches")));
  EXPECT_THAT([&] { LogsNamed({dir.path()}); }, ThrowsMessage<UserError>(HasSubstr("is a folder")));
}

}  // namespace
}  // namespace throttlewatch::test
