#include <gtest/gtest.h>

#include "client/fake_clock.h"

namespace throttlewatch::client::test {
namespace {

using namespace std::chrono_literals;

class ClientPace : public testing::Test {
 protected:
  // Sends a request as soon as the pace allows, and answers it at once with `limits`. Returns the
  // wait before the next request.
  Duration Exchange(const Limits& limits) {
    now = std::max(now, pace.Next());
    pace.Observe(pace.Send(now), limits, now);
    return pace.Next() - now;
  }

  Pace pace{{.rate = 100}};
  Time now = kEpoch;
};

TEST_F(ClientPace, IdleTimeDoesNotAllowABurst) {
  Exchange({});
  now += 1h;
  EXPECT_EQ(Exchange({}), 10ms);
}

TEST_F(ClientPace, SlowsAsRemainingRunsLowAndRecoversWithIt) {
  const auto wait_at = [&](double left) { return Exchange({.remaining = left, .reset = 30s}); };
  EXPECT_EQ(wait_at(400), 10ms);
  EXPECT_EQ(wait_at(100), 10ms);
  const Duration low = wait_at(10);
  EXPECT_GT(low, 10ms);
  EXPECT_GT(wait_at(1), low);
  EXPECT_GT(wait_at(0), 20s);
  EXPECT_EQ(wait_at(400), 10ms);
}

TEST_F(ClientPace, RequestsInFlightCountAgainstRemaining) {
  Exchange({.remaining = 2, .reset = 30s});
  pace.Send(pace.Next());
  pace.Send(pace.Next());
  EXPECT_GE(pace.Next(), now + 30s);
}

TEST_F(ClientPace, RefusalsThatWereInFlightTogetherCutTheRateOnce) {
  const std::array tickets = {pace.Send(now), pace.Send(now), pace.Send(now)};
  pace.Observe(tickets[0], {true, 5s}, now);
  const double cut = pace.rate();
  pace.Observe(tickets[1], {true, 7s}, now);
  pace.Observe(tickets[2], {true, 1s}, now);
  EXPECT_LT(cut, 100);
  EXPECT_EQ(pace.rate(), cut);
  EXPECT_EQ(pace.Next(), now + 7s);
}

TEST_F(ClientPace, RecoversToItsRateAndNoFurtherOnceRefusalsStop) {
  while (pace.rate() > 10) {
    Exchange({});
    Exchange({true, 2s});
  }
  for (const Time end = now + 10min; now < end;) Exchange({});
  EXPECT_EQ(pace.rate(), 100);
}

TEST_F(ClientPace, WithNoRetryAfterThePauseDoublesUntilASuccess) {
  for (const Duration pause : {1s, 2s, 4s, 8s, 16s, 32s, 60s, 60s}) {
    EXPECT_EQ(Exchange({.refused = true}), pause);
  }
  Exchange({});
  EXPECT_EQ(Exchange({.refused = true}), 1s);
}

TEST_F(ClientPace, NoHeaderPausesItForMoreThanAnHour) {
  EXPECT_EQ(Exchange({true, 9000h}), 1h);
  EXPECT_EQ(Exchange({.remaining = 0, .reset = 9000h}), 1h);
}

}  // namespace
}  // namespace throttlewatch::client::test
