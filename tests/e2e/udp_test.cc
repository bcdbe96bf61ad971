// Events that arrive as datagrams.
#include <gmock/gmock.h>

#include "support/agent.h"
#include "support/log_lines.h"
#include "support/loopback.h"
#include "support/wait.h"

namespace throttlewatch::test {
namespace {

TEST(Udp, CountsOneOrManyEventsADatagramOnIpv4AndIpv6) {
  for (const auto& [ip, address] :
       {std::pair(Ip::kV4, "127.0.0.1:0"), std::pair(Ip::kV6, "[::1]:0")}) {
    const TempDir dir;
    const Agent agent(dir, {"--udp.listen-address", address});
    SendDatagram(agent.udp_port(), R"({"service":"s","api":"a","status":200})", ip);
    SendDatagram(agent.udp_port(), RequestLines("s", "a", 10, 2), ip);
    EXPECT_TRUE(agent.Shows("requests_total", {}, 11)) << address;
    EXPECT_TRUE(agent.Shows("udp_datagrams_total", {}, 2)) << address;
  }
}

TEST(Udp, CanBeTurnedOff) {
  const TempDir dir;
  const Agent agent(dir, {"--udp.listen-address=off", "app.log"});
  WriteFile(dir / "app.log", RequestLine("s", "a"));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 1));
  EXPECT_THAT(agent.log(), testing::Not(testing::HasSubstr("listening for UDP")));
}

TEST(Udp, ALargeDatagramCountsAndOneCutShortCostsOnlyItself) {
  const TempDir dir;
  const Agent agent(dir);
  const int port = agent.udp_port();
  SendDatagram(port, RequestLine("s", "large", 200, R"(,"pad":")" + std::string(60000, 'x') + '"'));
  SendDatagram(port, RequestLines("s", "three", 3));
  SendDatagram(port, RequestLine("s", "cut").substr(0, 30));
  SendDatagram(port, RequestLine("s", "last"));
  ASSERT_TRUE(agent.Shows("requests_total", {{"api", "last"}}, 1));
  const Samples samples = agent.Scrape();
  EXPECT_EQ(samples.Sum("requests_total"), 5);
  EXPECT_EQ(samples.Sum("lines_total", {{"result", "malformed"}}), 1);
}

TEST(Udp, CountedAndDroppedAddUpToSentAfterAnOverflow) {
  constexpr int kSent = 2000;
  const TempDir dir;
  WriteFile(dir / "config.yml", "udp: {receive_buffer_bytes: 65536}\n");
  Agent agent(dir, {"--config.file=config.yml"});
  const Descriptor sender = Connect(Transport::kUdp, agent.udp_port());
  agent.process().Pause();
  for (int i = 0; i < kSent; ++i) sender.Write(RequestLine("s", "a"));
  agent.process().Resume();

  double counted = 0;
  double dropped = 0;
  EXPECT_TRUE(WaitFor([&] {
    const Samples samples = agent.Scrape();
    counted = samples.Sum("requests_total").value_or(0);
    dropped = samples.Sum("udp_dropped_total").value_or(0);
    return counted + dropped >= kSent;
  }));
  EXPECT_EQ(counted + dropped, kSent);
  EXPECT_GT(counted, 0);
  EXPECT_GT(dropped, 0);
}

TEST(Udp, JoinsAContainersPartsOnlyWithThoseOfTheSameSender) {
  const TempDir dir;
  const Agent agent(dir);
  const Descriptor first = Connect(Transport::kUdp, agent.udp_port());
  const Descriptor second = Connect(Transport::kUdp, agent.udp_port());
  const std::string prefix = "2027-01-02T05:50:00.1Z stdout ";
  first.Write(prefix + R"(P {"event":"api_request","api":"first",)");
  second.Write(prefix + R"(P {"event":"api_request","api":"second",)");
  first.Write(prefix + R"(F "status":200})");
  second.Write(prefix + R"(F "status":429})");
  EXPECT_TRUE(agent.Shows("requests_total", {{"api", "first"}, {"code", "200"}}, 1));
  EXPECT_TRUE(agent.Shows("requests_total", {{"api", "second"}, {"code", "429"}}, 1));
}

}  // namespace
}  // namespace throttlewatch::test
