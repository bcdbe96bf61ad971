// The debug log names the rule that decided what each file is.
#include "rig.h"

namespace throttlewatch::test {
namespace {

class DebugLog : public TailerTest {
 protected:
  void ExpectLoggedOnce(const std::string& name, const std::string& message) {
    EXPECT_THAT(notices, ::testing::Contains(Path(name) + ": " + message).Times(1));
  }
};

TEST_F(DebugLog, FollowsACopytruncateStepByStep) {
  StartAndRead(3);
  Write("a.log", 2);
  const std::string offset = std::to_string(tailer().Save().files.at(0).cursor.offset);
  Copy("a.log", "a.log.1");
  Truncate("a.log");
  Drain();

  ExpectLoggedOnce(
      "a.log", "lost at byte " + offset +
                   " (rules: truncated or overwritten; truncated after it was read to its end)");
  ExpectLoggedOnce("a.log.1",
                   "continues " + Path("a.log") + " from byte " + offset + " (rule: same log)");
  ExpectLoggedOnce("a.log", "found (rule: new log)");
  ExpectCounted(Range(1, 5));
}

TEST_F(DebugLog, NamesAnOldArchiveOnceHoweverOftenItIsScanned) {
  Follow({"a.log*"});
  Write("a.log.1", 3);
  Gzip("a.log.1");
  Write("a.log", 1);
  Start();
  for (int scan = 0; scan < 5; ++scan) Wait(std::chrono::seconds(1));

  ExpectLoggedOnce("a.log.1.gz", "found (rule: old archive)");
  ExpectLoggedOnce("a.log", "found (rule: existing lines are history)");
}

}  // namespace
}  // namespace throttlewatch::test
