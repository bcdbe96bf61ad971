// Unfinished lines and records, encodings, and sharing turns.
#include "rig.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

class Reading : public TailerTest {
 protected:
  // `first` must end line 1 and begin line 2, which `second` ends.
  void ExpectJoinedAcrossARestart(const std::string& first, const std::string& second) {
    Start();
    Append("a.log", first);
    Drain();
    EXPECT_EQ(Counted(), Range(1, 1));
    Restart();
    Drain();
    Restart();
    Append("a.log", second);
    ExpectCounted(Range(1, 2));
  }

  std::string LineWithoutNewline() {
    std::string line = Lines(1);
    line.pop_back();
    return line;
  }
};

TEST_F(Reading, AppendWithNoNotificationIsFoundByOnePoll) {
  StartAndRead(3);
  Write("a.log", 1);
  Poll();
  Turn();
  EXPECT_EQ(Counted(), Range(1, 4));
}

TEST_F(Reading, HalfALineWaitsThroughSilenceAndARestart) {
  Start();
  const std::string line = Lines(1);
  Append("a.log", line.substr(0, 15));
  Wait(1min);
  Restart();
  Append("a.log", line.substr(15));
  ExpectCounted({1});
}

TEST_F(Reading, NoFinalNewlineThenSilence) {
  Start();
  Append("a.log", LineWithoutNewline());
  Wait(500ms);
  EXPECT_EQ(Counted(), Range(1, 1));
  Restart();
  Append("a.log", "\n" + Lines(1));
  ExpectCounted({1, 2});
}

TEST_F(Reading, NoFinalNewlineThenRotation) {
  Start();
  Append("a.log", LineWithoutNewline());
  Drain();
  Rename("a.log", "a.log.1");
  Write("a.log", 1);
  ExpectCounted({1, 2});
  Append("a.log.1", "\n");
  ExpectCounted({1, 2});
}

TEST_F(Reading, HalfALineInADeletedFileIsMalformed) {
  StartAndRead(1);
  Append("a.log", R"({"status":)");
  Remove("a.log");
  Wait(options.deleted_grace);
  Poll();
  EXPECT_EQ(LinesThatWere(Result::kMalformed), 1u);
}

TEST_F(Reading, RestartInsideAHugeLineCountsItOnceAsOversized) {
  StartAndRead(1);
  Append("a.log", std::string(2 * options.max_line_bytes, 'x'));
  Drain();
  Restart();
  Append("a.log", std::string(2 * options.max_line_bytes, 'x') + "\n" + Lines(1));
  ExpectCounted({1, 2});
  EXPECT_EQ(LinesThatWere(Result::kOversized), 1u);
}

TEST_F(Reading, LineLongerThanATurnIsWhole) {
  Start();
  Append("a.log", Lines(2, 3 * kTurnBytes));
  ExpectCounted({1, 2});
}

TEST_F(Reading, ByteOrderMarkAndCrlf) {
  Start();
  Append("a.log", "\xEF\xBB\xBF" + LineWithoutNewline() + "\r\n");
  Append("a.log", LineWithoutNewline() + "\r\n");
  ExpectCounted({1, 2});
}

TEST_F(Reading, Utf16GetsOneMessageThatNamesTheFile) {
  Start();
  std::string text = "\xFF\xFE";
  for (const char c : Lines(3)) text += {c, '\0'};
  Append("a.log", text);
  Wait(3s);
  EXPECT_EQ(LinesThatWere(Result::kMalformed), 3u);
  EXPECT_THAT(notices, Contains(AllOf(HasSubstr("a.log:1"), HasSubstr("UTF-16"))).Times(1));
}

TEST_F(Reading, BusyFileDoesNotStarveANewOne) {
  Follow({"*.log"});
  Start();
  Append("a.log", Lines(40, kTurnBytes / 2));
  Poll();
  Turn();
  Write("b.log", 1);
  Poll();
  Turn();
  Turn();
  EXPECT_THAT(Counted(), Contains(41));
  EXPECT_GT(tailer().Status().at(0).lag_bytes, 10 * kTurnBytes);
  ExpectCounted(Range(1, 41));
}

TEST_F(Reading, RestartInsideADockerRecord) {
  ExpectJoinedAcrossARestart(
      R"({"log":"{\"api\":\"a\",\"status\":200,\"request_id\":\"1\"}\n","stream":"stdout"})"
      "\n"
      R"({"log":"{\"api\":\"a\",\"status\":200,","stream":"stdout"})"
      "\n",
      R"({"log":"\"request_id\":\"2\"}\n","stream":"stdout"})"
      "\n");
}

TEST_F(Reading, RestartInsideACriRecordWithTheOtherStreamInBetween) {
  ExpectJoinedAcrossARestart(
      "2027-01-02T03:04:05.1Z stdout P {\"api\":\"a\",\"status\":200,\n"
      "2027-01-02T03:04:05.2Z stderr F {\"api\":\"a\",\"status\":200,\"request_id\":\"1\"}\n",
      "2027-01-02T03:04:05.3Z stdout F \"request_id\":\"2\"}\n");
}

TEST_F(Reading, RestartInsideAPrettyPrintedRecord) {
  ExpectJoinedAcrossARestart(
      "{\n  \"status\": 200,\n  \"request_id\": \"1\"\n}\n{\n  \"status\": 200,\n",
      "  \"request_id\": \"2\"\n}\n");
}

TEST_F(Reading, NothingChangesWhileNothingIsWritten) {
  StartAndRead(3);
  Wait(1min);
  const uint64_t revision = tailer().revision();
  Wait(1h);
  EXPECT_EQ(tailer().revision(), revision);
}

}  // namespace
}  // namespace throttlewatch::test
