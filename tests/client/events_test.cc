#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <latch>

#include "client/fake_clock.h"
#include "support/files.h"
#include "support/loopback.h"

namespace throttlewatch::client::test {
namespace {

using namespace std::chrono_literals;
namespace support = throttlewatch::test;
using testing::HasSubstr;

TEST(ClientEvents, AnAttemptIsOneNativeLine) {
  JumpingClock clock;
  Log log(clock);
  log.events().Attempted({.api = "reports.create", .request_id = "req_1", .batch_size = 20}, 2, 429,
                         {true, 12s, "tokens", 1000, 0, 1500ms}, 31ms);
  EXPECT_EQ(log.Lines("api_request").at(0), nlohmann::json::parse(R"({
      "ts":"2027-01-15T08:00:00Z","event":"api_request","service":"worker","api":"reports.create",
      "request_id":"req_1","attempt":2,"status":429,"duration_ms":31,"batch_size":20,
      "retry_after":12,"limit":1000,"remaining":0,"reset":1.5,"dimension":"tokens"})"));
}

TEST(ClientEvents, FieldsKeepTheirOrderAndWholeNumbersHaveNoFraction) {
  JumpingClock clock;
  std::string text;
  const auto append = [&text](std::string_view lines) {
    text += lines;
    return true;
  };
  Events("worker", append, clock).Attempted({.api = "a"}, 1, 200, {.remaining = 7}, 2500us);
  EXPECT_EQ(text,
            R"({"ts":"2027-01-15T08:00:00Z","event":"api_request","service":"worker","api":"a",)"
            R"("attempt":1,"status":200,"duration_ms":2.5,"remaining":7})"
            "\n");
}

TEST(ClientEvents, NoNameCanBreakItsLine) {
  JumpingClock clock;
  Log log(clock);
  log.events().LookedUp("a\"b\\c\nd\xFF!", true);
  log.events().LookedUp(std::string(100'000, 'x'), true);
  log.events().LookedUp(std::string(255, 'x') + "\u00E9",
                        true);  // the cut falls inside a character
  const auto lines = log.Lines("cache_hit");
  EXPECT_EQ(lines.at(0)["cache"], "a\"b\\c\nd\uFFFD!");
  EXPECT_EQ(lines.at(1)["cache"], std::string(256, 'x'));
  EXPECT_EQ(lines.at(2)["cache"], std::string(255, 'x'));
}

TEST(ClientEvents, AStuckSinkDropsLinesAndBlocksNoThread) {
  JumpingClock clock;
  std::latch entered(1);
  std::latch release(1);
  int64_t delivered = 0;
  const auto stuck = [&](std::string_view lines) {
    if (delivered == 0) entered.count_down();
    release.wait();
    delivered += std::count(lines.begin(), lines.end(), '\n');
    return true;
  };
  Events events("worker", stuck, clock, 10);
  events.Backlog("jobs", 0);
  entered.wait();
  for (int i = 0; i < 100; ++i) events.Backlog("jobs", i);
  release.count_down();
  events.Flush();
  EXPECT_EQ(delivered, 11);
  EXPECT_EQ(events.dropped(), 90);
}

TEST(ClientEvents, ASinkThatFailsInAnyWayIsOnlyCounted) {
  JumpingClock clock;
  const support::TempDir dir;
  ASSERT_EQ(mkfifo((dir / "unread").c_str(), 0600), 0);
  const Sink throwing = [](std::string_view) -> bool { throw std::runtime_error("no"); };
  for (const Sink& sink : {FileSink(dir / "no/folder"), FileSink(dir / "unread"), throwing}) {
    Events events("worker", sink, clock);
    events.Backlog("jobs", 1);
    events.Flush();
    EXPECT_EQ(events.dropped(), 1);
  }
}

TEST(ClientEvents, AFileIsFollowedThroughRotationAndFlushedAtTheEnd) {
  JumpingClock clock;
  const support::TempDir dir;
  {
    Events events("worker", FileSink(dir / "log"), clock);
    events.Backlog("before", 1);
    events.Flush();
    std::filesystem::rename(dir / "log", dir / "log.1");
    events.Backlog("after", 1);
  }
  EXPECT_THAT(support::ReadFile(dir / "log.1"), HasSubstr("before"));
  EXPECT_THAT(support::ReadFile(dir / "log"), HasSubstr("after"));
}

TEST(ClientEvents, ADatagramHoldsWholeLines) {
  JumpingClock clock;
  const support::Descriptor receiver = support::Occupy(support::Transport::kUdp);
  Events events("worker", UdpSink("127.0.0.1", static_cast<uint16_t>(support::PortOf(receiver))),
                clock);
  for (int i = 0; i < 50; ++i) events.Backlog("jobs", i);
  for (int64_t lines = 0; lines < 50;) {
    std::string datagram(65536, '\0');
    datagram.resize(support::Checked(recv(receiver.get(), datagram.data(), 65536, 0), "receive"));
    ASSERT_THAT(datagram, testing::AllOf(testing::StartsWith("{"), testing::EndsWith("}\n")));
    EXPECT_LE(datagram.size(), 1400);
    lines += std::count(datagram.begin(), datagram.end(), '\n');
  }
  EXPECT_THROW(UdpSink("not an address"), std::invalid_argument);
}

}  // namespace
}  // namespace throttlewatch::client::test
