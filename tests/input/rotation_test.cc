// Renames, copies, truncations and archives, with the tailer running and stopped.
#include <fcntl.h>

#include <zstd.h>

#include <fstream>

#include "rig.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;

class Rotation : public TailerTest {
 protected:
  void RotateTwiceWhileStopped() {
    StartAndRead(3);
    Stop();
    Write("a.log", 2);
    Rename("a.log", "a.log.1");
    Write("a.log", 4);
    Rename("a.log.1", "a.log.2");
    Rename("a.log", "a.log.1");
    Write("a.log", 1);
  }
};

TEST_F(Rotation, WriterKeepsTheRenamedFile) {
  StartAndRead(3);
  const Descriptor old = OpenToAppend("a.log");
  Rename("a.log", "a.log.1");
  Append("a.log", "");
  Wait(2s);
  Append(old, Lines(2));
  Write("a.log", 1);
  ExpectCounted(Range(1, 6));
}

TEST_F(Rotation, WriterKeepsAFileThatWasMovedToAnotherFolder) {
  StartAndRead(3);
  Rename("a.log", "old/a.log");
  Wait(2s);
  Write("old/a.log", 2);
  Write("a.log", 1);
  Wait(2s);
  EXPECT_EQ(Counted(), Range(1, 6));
}

TEST_F(Rotation, RotatedNameMatchesTheGlob) {
  Follow({"*.log"});
  StartAndRead(3);
  Rename("a.log", "a.2027.log");
  Write("a.log", 1);
  ExpectCounted(Range(1, 4));
}

TEST_F(Rotation, WhileStoppedInsideTheGlob) {
  Follow({"a.log*"});
  RotateTwiceWhileStopped();
  Start();
  ExpectCounted(Range(1, 10));
}

TEST_F(Rotation, WhileStoppedOutsideTheGlob) {
  RotateTwiceWhileStopped();
  Start();
  ExpectCounted(Range(1, 10));
}

TEST_F(Rotation, WhileStoppedAndGzipped) {
  RotateTwiceWhileStopped();
  Gzip("a.log.1");
  Gzip("a.log.2");
  Start();
  ExpectCounted(Range(1, 10));
}

TEST_F(Rotation, WhileStoppedWithOurGenerationGoneIsAGap) {
  RotateTwiceWhileStopped();
  Remove("a.log.2");
  Start();
  ExpectCounted({1, 2, 3, 6, 7, 8, 9, 10}, 1);
}

TEST_F(Rotation, WhileStoppedWithALaterGenerationGoneIsAGap) {
  RotateTwiceWhileStopped();
  Remove("a.log.1");
  Start();
  ExpectCounted({1, 2, 3, 4, 5, 10}, 1);
}

TEST_F(Rotation, CopytruncateRegrown) {
  StartAndRead(3);
  Write("a.log", 2);
  Copy("a.log", "a.log.1");
  Truncate("a.log");
  Write("a.log", 10);
  ExpectCounted(Range(1, 15));
}

TEST_F(Rotation, CopytruncateIsNoticedByAReadBeforeAnyPoll) {
  StartAndRead(3);
  Write("a.log", 2);
  Copy("a.log", "a.log.1");
  Truncate("a.log");
  Write("a.log", 10);
  tailer().Wake(Path("a.log"));
  Turn();
  EXPECT_EQ(Counted(), Range(1, 3));
  EXPECT_TRUE(tailer().wants_poll());
  ExpectCounted(Range(1, 15));
}

TEST_F(Rotation, LineReadBetweenCopyAndTruncateDoesNotMakeTheCopyNew) {
  Follow({"a.log*"});
  StartAndRead(3);
  Copy("a.log", "a.log.1");
  Write("a.log", 1);
  Drain();
  Truncate("a.log");
  Write("a.log", 1);
  ExpectCounted(Range(1, 5));
}

TEST_F(Rotation, CopytruncateAfterOnlyABannerWasRead) {
  Append("a.log", Banner());
  Start();
  Wait(2s);
  Write("a.log", 2);
  Copy("a.log", "a.log.1");
  Truncate("a.log");
  Append("a.log", Banner() + Lines(3));
  ExpectCounted(Range(1, 5));
}

TEST_F(Rotation, ArchiveOfARotationThatWasMetBeforeItsLiveFile) {
  Follow({"a.log*"});
  Start();
  Write("a.log.1", 2);
  Drain();
  Write("a.log", 1);
  Gzip("a.log.1");
  Wait(10s);
  ExpectCounted(Range(1, 3));
}

TEST_F(Rotation, TruncationAndRestart) {
  StartAndRead(10);
  Truncate("a.log");
  Write("a.log", 2);
  ExpectCounted(Range(1, 12));
  ExpectCounted(Range(1, 12));
}

TEST_F(Rotation, NulHoleIsSteppedOverNotRead) {
  StartAndRead(3);
  Truncate("a.log");
  const Descriptor writer(open(Path("a.log").c_str(), O_WRONLY | O_CLOEXEC));
  ASSERT_GT(lseek(writer.get(), off_t{1} << 30, SEEK_SET), 0);
  Append(writer, Lines(1));
  Poll();
  for (int turns = 0; turns < 10; ++turns) Turn();
  EXPECT_EQ(Counted(), Range(1, 4));
  EXPECT_EQ(LinesThatWere(Result::kOversized), 0u);
  ExpectCounted(Range(1, 4));
}

TEST_F(Rotation, ArchiveUnderTheGlob) {
  Follow({"a.log*"});
  StartAndRead(3);
  Rename("a.log", "a.log.1");
  Gzip("a.log.1");
  Write("a.log", 1);
  Wait(10s);
  ExpectCounted(Range(1, 4));
}

TEST_F(Rotation, ArchiveOfAnotherKindIsSkippedAndNamed) {
  Follow({"a.log*"});
  StartAndRead(3);
  Append("a.log.1.bz2", "BZh1 and so on\n");
  ExpectCounted(Range(1, 3));
  EXPECT_THAT(notices, ::testing::Contains(::testing::HasSubstr("only gzip")).Times(1));
}

TEST_F(Rotation, ZstdArchiveIsReadFromWhereItsOriginalWasLeft) {
  StartAndRead(3);
  Stop();
  Write("a.log", 5000);
  const std::string text = ReadFile(Path("a.log"));
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  Append("a.log.1.zst", packed);
  Remove("a.log");
  Write("a.log", 1);
  Start();
  ExpectCounted(Range(1, 5004));
}

TEST_F(Rotation, ArchiveThatIsCutOrDamagedIsOneGap) {
  StartAndRead(3);
  for (const bool is_cut : {true, false}) {
    const uint64_t gaps = tailer().gaps();
    Stop();
    Write("a.log", 5000);
    std::string packed = Gzipped(ReadFile(Path("a.log")));
    packed[packed.size() - 6] ^= 1;
    if (is_cut) packed.resize(packed.size() / 2);
    Append(is_cut ? "a.log-20270101.gz" : "a.log-20270102.gz", packed);
    Remove("a.log");
    Write("a.log", 1);
    for (int run = 0; run < 2; ++run) {
      if (running()) Stop();
      Start();
      Wait(3s);
      EXPECT_EQ(tailer().gaps(), gaps + 1);
    }
    EXPECT_THAT(notices,
                ::testing::Contains(::testing::HasSubstr(is_cut ? "is cut short" : "is damaged")));
  }
}

TEST_F(Rotation, ZerosThatAwaitTheirBytesAreNotAnotherLog) {
  StartAndRead(3);
  // A short run and a long one, at the end of the file and with a later line after them.
  for (const auto& [late, after] : {std::pair(2, 0), {5000, 0}, {2, 1}}) {
    const std::string before = ReadFile(Path("a.log"));
    const std::string lines = Lines(late);
    Append("a.log", std::string(lines.size(), '\0') + Lines(after));
    Wait(after == 0 ? 10s : 1s);
    std::fstream(Path("a.log")).seekp(std::ssize(before)) << lines;
    Append("a.log", Lines(1));
    Wait(3s);
    ASSERT_EQ(Counted(), Range(1, written()));
  }
  ExpectCounted(Range(1, written()));
}

TEST_F(Rotation, FileThatAppearsAfterTheClockSteppedBackIsNotHistory) {
  Follow({"*.log"});
  StartAndRead(3);
  Pass(-1h);
  Write("b.log", 2);
  ExpectCounted(Range(1, 5));
}

TEST_F(Rotation, RenamedFileIsClosedAfterItsGrace) {
  StartAndRead(3);
  Rename("a.log", "a.log.1");
  Wait(options.renamed_grace);
  EXPECT_EQ(OpenFiles(), 0);
  Gzip("a.log.1");
  Write("a.log", 1);
  ExpectCounted(Range(1, 4));
}

}  // namespace
}  // namespace throttlewatch::test
