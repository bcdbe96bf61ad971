// Counting rule 4.
#include <gtest/gtest.h>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

std::string At(const std::string& seconds) {
  return R"(,"ts":"2027-01-02T05:50:)" + seconds + R"(Z")";
}

TEST(Retries, EachWitnessAloneCounts) {
  Counter counter;
  counter.Log("api_request", R"("api":"attempt","status":200,"attempt":2)");
  counter.Log("api_request", R"("api":"count","status":200,"retry_count":1)");
  counter.Log("retry", R"("api":"event")");
  counter.Log("rate_limit_hit", R"("api":"id","request_id":"x")");
  counter.Log("api_request", R"("api":"id","status":200,"request_id":"x")");
  for (const char* api : {"attempt", "count", "event", "id"}) {
    EXPECT_EQ(counter.Sum("retries_total", {{"api", api}}), 1) << api;
  }
}

TEST(Retries, AllWitnessesTogetherCountOnce) {
  Counter counter;
  for (const std::string attempt : {"1", "2", "3"}) {
    const std::string more = R"("status":429,"request_id":"x","attempt":)" + attempt;
    counter.Log("rate_limit_hit", R"("request_id":"x")");
    counter.Log("api_request", more);
    counter.Log("retry");
    counter.now += std::chrono::seconds(30);
  }
  counter.Log("api_request", R"("status":200,"request_id":"x","attempt":4,"retry_count":3)");
  EXPECT_EQ(counter.Sum("requests_total"), 4);
  EXPECT_EQ(counter.Sum("retries_total"), 3);
}

TEST(Retries, OnlyTheNextAttemptWithARefusalsOwnIdIsOne) {
  Counter counter;
  counter.Log("rate_limit_hit", R"("request_id":"x")");
  counter.Log("api_request", R"("status":200,"request_id":"x","attempt":1)");
  counter.Log("rate_limit_hit", R"("correlation_id":"job")");
  counter.Log("api_request", R"("status":200,"correlation_id":"job")");
  counter.Log("rate_limit_hit", R"("headers":{"x-request-id":"theirs"})");
  counter.Log("api_request", R"("status":200,"headers":{"x-request-id":"theirs"})");
  EXPECT_EQ(counter.Sum("retries_total"), 0);
  counter.Log("api_request", R"("status":200,"request_id":"x")");
  counter.Log("api_request", R"("status":200,"request_id":"x")");
  EXPECT_EQ(counter.Sum("retries_total"), 1);
}

double EarlyRetries(const std::string& refusal, const std::string& retry) {
  Counter counter;
  counter.Log("rate_limit_hit", R"("retry_after":12)" + refusal);
  counter.Log("api_request", R"("status":200,"attempt":2)" + retry);
  return counter.Sum("early_retries_total");
}

TEST(EarlyRetries, AreJudgedByTheLinesOwnTimes) {
  for (const std::string id : {R"(,"request_id":"x")", ""}) {
    EXPECT_EQ(EarlyRetries(id + At("00.000"), id + At("11.990")), 1);
    EXPECT_EQ(EarlyRetries(id + At("00.000"), id + At("12.000")), 0);
    EXPECT_EQ(EarlyRetries(id, id), 0);
  }
}

TEST(EarlyRetries, AllowForTheTimesResolution) {
  EXPECT_EQ(EarlyRetries(At("00.500"), At("12")), 0);
  EXPECT_EQ(EarlyRetries(At("00"), At("11")), 1);
}

TEST(EarlyRetries, AreNotClaimedWhenTheOneWhoseWaitIsOverIsBuriedInAStorm) {
  for (const int still_waiting : {1, 255, 256, 1000}) {
    Counter counter;
    counter.Log("rate_limit_hit", R"("retry_after":12)" + At("00.000"));
    for (int i = 0; i < still_waiting; ++i) {
      counter.Log("rate_limit_hit", R"("retry_after":12)" + At("10.000"));
    }
    counter.Log("api_request", R"("status":200,"attempt":2)" + At("13.000"));
    EXPECT_EQ(counter.Sum("retries_total"), 1) << still_waiting;
    EXPECT_EQ(counter.Sum("early_retries_total"), 0) << still_waiting;
  }
}

TEST(EarlyRetries, AreNotBlamedOnAnotherCallsWait) {
  EXPECT_EQ(EarlyRetries(R"(,"request_id":"x")" + At("00"), R"(,"request_id":"y")" + At("01")), 0);
  Counter counter;
  counter.Log("rate_limit_hit", R"("retry_after":2)" + At("00"));
  counter.Log("rate_limit_hit", R"("retry_after":30)" + At("01"));
  counter.Log("api_request", R"("status":200,"attempt":2)" + At("03"));
  EXPECT_EQ(counter.Sum("early_retries_total"), 0);
}

TEST(EarlyRetries, UseTheWaitFromEitherLineOfARefusal) {
  Counter counter;
  counter.Log("api_request", R"("status":429,"request_id":"x")" + At("00"));
  counter.Log("rate_limit_hit", R"("retry_after":12)" + At("00"));
  counter.Log("api_request", R"("status":200,"request_id":"x")" + At("02"));
  EXPECT_EQ(counter.Sum("early_retries_total"), 1);
}

TEST(Retries, ExhaustedOnesAreNotRequests) {
  Counter counter;
  counter.Log("retry_exhausted", R"("status":429,"event_count":2)");
  EXPECT_EQ(counter.Sum("retries_exhausted_total"), 2);
  EXPECT_EQ(counter.Sum("requests_total"), 0);
}

}  // namespace
}  // namespace throttlewatch::test
