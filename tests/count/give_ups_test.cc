// Calls that were given up, from what SDKs and programs log.
#include <gmock/gmock.h>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

constexpr const char* kHttpxRefusal =
    R"(INFO httpx HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 Too Many Requests")";
constexpr const char* kHttpxSuccess =
    R"(INFO httpx HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 200 OK")";
constexpr const char* kSdkRetries =
    "INFO openai._base_client Retrying request to /chat in 0.4 seconds";
constexpr const char* kDebugTrace =
    "httpx.HTTPStatusError: Client error '429 Too Many Requests' for url "
    "'https://llm.example.com/chat'";
constexpr const char* kJobFailed =
    "ERROR job could not summarise the document: Error code: 429 - {}";

// Three times over, since what is learnt from the first call must not spoil the next.
double GivenUpInThree(const std::vector<std::string>& lines) {
  Counter counter;
  for (int call = 0; call < 3; ++call) {
    for (const std::string& line : lines) counter.Feed(line);
    counter.now += std::chrono::seconds(20);
  }
  return counter.Sum("throttlewatch_retries_exhausted_total");
}

TEST(GiveUps, AnErrorMaySaySoItself) {
  for (const char* line :
       {"ClientError: An error occurred (SlowDown) when calling the Put operation (reached max "
        "retries: 4)",
        "RetryError: Max retries exceeded with url: /a (too many 429 error responses)",
        "ERROR giving up after 5 tries: status code 429"}) {
    EXPECT_EQ(GivenUpInThree({line}), 3) << line;
  }
  EXPECT_EQ(GivenUpInThree({"WARN status code 429, retrying in 2s (max retries: 5)"}), 0);
}

TEST(GiveUps, AnExceptionAfterTheLastAttemptEndsTheCall) {
  EXPECT_EQ(GivenUpInThree({kHttpxRefusal, kSdkRetries, kHttpxRefusal, kJobFailed}), 3);
  EXPECT_EQ(GivenUpInThree({kHttpxRefusal, kSdkRetries, kHttpxSuccess}), 0);
  // Nothing shows that this program retries at all.
  EXPECT_EQ(GivenUpInThree({kHttpxRefusal, kJobFailed}), 0);
}

TEST(GiveUps, AnExceptionThatFollowsEveryAttemptEndsNothing) {
  EXPECT_EQ(GivenUpInThree({kHttpxRefusal, kDebugTrace, kSdkRetries, kHttpxRefusal, kDebugTrace,
                            kSdkRetries, kHttpxSuccess}),
            0);
  EXPECT_EQ(GivenUpInThree(
                {kHttpxRefusal, kDebugTrace, kSdkRetries, kHttpxRefusal, kDebugTrace, kJobFailed}),
            3);
  EXPECT_EQ(GivenUpInThree({R"({"api":"a","status":429,"attempt":1})", kJobFailed,
                            R"({"api":"a","status":429,"attempt":2})", kJobFailed,
                            R"({"api":"a","status":200,"attempt":3})"}),
            0);
}

TEST(GiveUps, AnotherCallsRetryBetweenTheTwoLinesChangesNothing) {
  EXPECT_EQ(GivenUpInThree({kHttpxRefusal, kSdkRetries, kHttpxRefusal, kHttpxRefusal, kSdkRetries,
                            kJobFailed, kHttpxSuccess}),
            3);
}

TEST(GiveUps, ACallThatIsToldOfTwiceCountsOnce) {
  const std::string last = R"({"api":"a","status":429,"attempt":3})";
  const std::string event = R"({"event":"retry_exhausted","api":"a"})";
  EXPECT_EQ(GivenUpInThree({last, kJobFailed, event}), 3);
  EXPECT_EQ(GivenUpInThree({last, event, kJobFailed}), 3);
  EXPECT_EQ(GivenUpInThree({last, last, event, event}), 6);
}

}  // namespace
}  // namespace throttlewatch::test
