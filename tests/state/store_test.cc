#include "state/store.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "support/files.h"

namespace throttlewatch::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Store : public ::testing::Test {
 protected:
  static SavedState Marked(uint64_t mark) {
    return {.snapshot = std::make_shared<Snapshot>(), .positions = {.gaps = mark}};
  }

  StateStore Open() {
    return {directory_, [this](Level, const std::string& text) { notices_.push_back(text); }};
  }

  std::optional<uint64_t> MarkAfterRestart() {
    const auto state = Open().Load();
    return state ? std::optional(state->positions.gaps) : std::nullopt;
  }

  // Unlike a change of permissions, this stops root too.
  void BlockWrites() { std::filesystem::create_directories(file_ + ".new/in-the-way"); }
  void AllowWrites() { std::filesystem::remove_all(file_ + ".new"); }

  TempDir folder_;
  std::string directory_ = folder_ / "lib/agent";
  std::string file_ = directory_ + "/state";
  std::vector<std::string> notices_;
};

TEST_F(Store, FirstStartHasNoStateAndNothingToSay) {
  EXPECT_EQ(MarkAfterRestart(), std::nullopt);
  EXPECT_THAT(notices_, ::testing::IsEmpty());
}

TEST_F(Store, NewestRevisionIsKeptInAPrivateFile) {
  {
    StateStore store = Open();
    store.Write(Marked(7), 2);
    store.Write(Marked(6), 1);
    store.Write(Marked(8), 2);
    EXPECT_TRUE(store.Holds(2));
    EXPECT_FALSE(store.Holds(3));
  }
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(file_).permissions(), perms::owner_read | perms::owner_write);
  EXPECT_EQ(MarkAfterRestart(), 7u);
}

TEST_F(Store, SecondAgentIsRefused) {
  const StateStore first = Open();
  EXPECT_THAT([this] { Open(); }, ThrowsMessage<UserError>(HasSubstr("another throttlewatch")));
}

TEST_F(Store, NewerFormatIsRefusedAndLeftUntouched) {
  const std::string newer = "throttlewatch state " + std::to_string(kStateVersion + 1) + "\n...";
  WriteFile(file_, newer);
  EXPECT_THAT([this] { Open().Load(); }, ThrowsMessage<UserError>(HasSubstr("newer release")));
  EXPECT_EQ(ReadFile(file_), newer);
}

TEST_F(Store, CorruptStateIsSetAside) {
  const std::string good = EncodeState(Marked(7));
  for (const std::string& bad :
       {std::string(), good.substr(0, good.size() / 2), std::string(good.size(), '\0')}) {
    notices_.clear();
    WriteFile(file_, bad);
    EXPECT_EQ(MarkAfterRestart(), std::nullopt);
    EXPECT_EQ(ReadFile(file_ + ".corrupt"), bad);
    EXPECT_THAT(notices_, Contains(HasSubstr("is corrupt")));
  }
}

TEST_F(Store, DraftLeftByACrashIsIgnored) {
  Open().Write(Marked(7), 1);
  WriteFile(file_ + ".new", "half a save");
  EXPECT_EQ(MarkAfterRestart(), 7u);
}

TEST_F(Store, FailedSaveRemovesStaleStateSaysSoOnceAndRecovers) {
  StateStore store = Open();
  store.Write(Marked(7), 1);
  BlockWrites();
  store.Write(Marked(8), 2);
  store.Write(Marked(9), 3);
  EXPECT_FALSE(std::filesystem::exists(file_));
  EXPECT_FALSE(store.healthy());
  EXPECT_EQ(store.failures(), 2u);
  EXPECT_THAT(notices_, Contains(HasSubstr("cannot save state")).Times(1));
  AllowWrites();
  store.Write(Marked(9), 3);
  EXPECT_TRUE(store.healthy());
  EXPECT_EQ(DecodeState(ReadFile(file_)).positions.gaps, 9u);
}

TEST_F(Store, StateThatCannotBeReplacedGivesItsCountersOnceAndThenOnlyItsOffsets) {
  SavedState state = Marked(7);
  state.positions.files.push_back({.cursor = {.offset = 9}});
  Open().Write(state, 1);
  BlockWrites();
  EXPECT_EQ(MarkAfterRestart(), 7u);
  const Positions kept = Open().Load().value_or(SavedState{}).positions;
  EXPECT_EQ(kept.gaps, 0u);
  EXPECT_EQ(kept.files.at(0).cursor.offset, 9u);
}

TEST_F(Store, StateThatCannotBeOpenedOrReadIsRefusedAndLeftUntouched) {
  std::filesystem::create_directories(file_);
  EXPECT_THAT([this] { Open().Load(); }, ThrowsMessage<UserError>(HasSubstr("left as it is")));
  std::filesystem::remove(file_);
  std::filesystem::create_symlink(file_, file_);
  EXPECT_THAT([this] { Open().Load(); }, ThrowsMessage<UserError>(HasSubstr("left as it is")));
  EXPECT_TRUE(std::filesystem::is_symlink(file_));
}

TEST_F(Store, LateSaveCannotBringBackLessThanWasShown) {
  StateStore store = Open();
  store.Write(Marked(7), 1);
  store.Discard(3);
  store.Write(Marked(8), 2);
  EXPECT_FALSE(std::filesystem::exists(file_));
  store.Write(Marked(9), 3);
  store.Discard(3);
  EXPECT_EQ(DecodeState(ReadFile(file_)).positions.gaps, 9u);
}

TEST_F(Store, RemovedDirectoryIsMadeAndLockedAgain) {
  StateStore store = Open();
  std::filesystem::remove_all(directory_);
  store.Write(Marked(7), 1);
  EXPECT_EQ(DecodeState(ReadFile(file_)).positions.gaps, 7u);
  EXPECT_THROW(Open(), UserError);
}

TEST_F(Store, AgentWhoseDirectoryWasTakenOverLeavesTheNewOwnersStateAlone) {
  StateStore first = Open();
  std::filesystem::remove_all(directory_);
  StateStore second = Open();
  second.Write(Marked(7), 1);
  first.Write(Marked(8), 1);
  EXPECT_FALSE(first.healthy());
  EXPECT_EQ(DecodeState(ReadFile(file_)).positions.gaps, 7u);
}

}  // namespace
}  // namespace throttlewatch::test
