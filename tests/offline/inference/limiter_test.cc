#include "offline/inference/limiter.h"

#include <gtest/gtest.h>

namespace throttlewatch {
namespace {

Time SecondsPastTheHour(double seconds) {
  return Time(std::chrono::hours(500'000)) + FromSeconds(seconds);
}

int AdmittedOf(Limiter& limiter, int requests, double at) {
  int admitted = 0;
  while (requests-- > 0) admitted += Admit(limiter, SecondsPastTheHour(at)).admitted ? 1 : 0;
  return admitted;
}

TEST(LimiterModel, AFixedWindowReopensOnTheClock) {
  Limiter limiter = FixedWindow(3, std::chrono::minutes(1));
  const Admission first = Admit(limiter, SecondsPastTheHour(50));
  EXPECT_EQ(first.remaining, 2);
  EXPECT_EQ(Seconds(first.reset), 10);
  EXPECT_EQ(AdmittedOf(limiter, 5, 55), 2);
  EXPECT_EQ(Seconds(Admit(limiter, SecondsPastTheHour(58)).retry_after), 2);
  EXPECT_EQ(AdmittedOf(limiter, 5, 60), 3);
}

TEST(LimiterModel, AFixedWindowCanBeginWithItsFirstRequest) {
  Limiter limiter = FixedWindow::FromFirstRequest(3, std::chrono::minutes(1));
  EXPECT_EQ(AdmittedOf(limiter, 5, 50), 3);
  EXPECT_EQ(Seconds(Admit(limiter, SecondsPastTheHour(60)).retry_after), 50);
  EXPECT_EQ(Seconds(Admit(limiter, SecondsPastTheHour(115)).reset), 60);
}

TEST(LimiterModel, ASlidingWindowFreesEachPlaceOneWindowLater) {
  Limiter limiter = SlidingWindow(3, std::chrono::minutes(1));
  EXPECT_EQ(AdmittedOf(limiter, 1, 10), 1);
  EXPECT_EQ(AdmittedOf(limiter, 5, 50), 2);
  const Admission refused = Admit(limiter, SecondsPastTheHour(65));
  EXPECT_EQ(Seconds(refused.retry_after), 5);
  EXPECT_EQ(Seconds(refused.reset), 45);
  EXPECT_EQ(AdmittedOf(limiter, 5, 70), 1);
}

TEST(LimiterModel, ATokenBucketAllowsABurstAndThenItsRate) {
  Limiter limiter = TokenBucket(2, std::chrono::seconds(1), 5);
  EXPECT_EQ(Admit(limiter, SecondsPastTheHour(0)).remaining, 4);
  EXPECT_EQ(AdmittedOf(limiter, 9, 0), 4);
  EXPECT_EQ(Seconds(Admit(limiter, SecondsPastTheHour(0.25)).retry_after), 0.25);
  EXPECT_EQ(AdmittedOf(limiter, 9, 1), 2);
  EXPECT_EQ(AdmittedOf(limiter, 9, 100), 5);
}

TEST(LimiterModel, ALeakyBucketDelaysUntilItsQueueIsFull) {
  Limiter limiter = LeakyBucket(2, std::chrono::seconds(1), 2);
  for (const double delay : {0.0, 0.5, 1.0}) {
    const Admission answer = Admit(limiter, SecondsPastTheHour(0));
    EXPECT_TRUE(answer.admitted);
    EXPECT_EQ(Seconds(answer.delay), delay);
  }
  EXPECT_EQ(Seconds(Admit(limiter, SecondsPastTheHour(0)).retry_after), 0.5);
}

TEST(LimiterModel, AfterALimitIsLoweredRetryAfterIsStillExact) {
  constexpr Duration kWindow = std::chrono::seconds(7);
  for (Limiter limiter :
       std::initializer_list<Limiter>{FixedWindow(30, kWindow), SlidingWindow(30, kWindow),
                                      TokenBucket(30, kWindow, 30), LeakyBucket(30, kWindow, 29)}) {
    SCOPED_TRACE(limiter.index());
    for (int i = 0; i < 30; ++i) ASSERT_EQ(AdmittedOf(limiter, 1, i / 1000.0), 1);
    SetLimit(limiter, 9);
    const Time now = SecondsPastTheHour(0.03);
    const Admission refused = Admit(limiter, now);
    ASSERT_FALSE(refused.admitted);
    EXPECT_FALSE(Admit(limiter, now + refused.retry_after - Duration(2)).admitted);
    EXPECT_TRUE(Admit(limiter, now + refused.retry_after).admitted);
    EXPECT_EQ(AdmittedOf(limiter, 30, 100), 9);
  }
}

}  // namespace
}  // namespace throttlewatch
