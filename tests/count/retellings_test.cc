// One attempt that several lines tell of: mentions, two kinds of record, and a hit beside a
// success.
#include <gtest/gtest.h>

#include <random>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

using namespace std::chrono_literals;

const std::string kChat = "llm.example.com/chat";

std::string Httpx(const std::string& time, int status, const std::string& host = "llm") {
  return time + " httpx: HTTP Request: POST https://" + host + ".example.com/chat \"HTTP/1.1 " +
         std::to_string(status) + " X\"";
}

std::string JobFailed(const std::string& time) {
  return time + " worker: job failed: openai.RateLimitError: Error code: 429";
}

// Requests and refusals, after these lines.
std::pair<double, double> Totals(const std::vector<std::string>& lines) {
  Counter counter;
  for (const std::string& line : lines) counter.Feed(line);
  return {counter.Sum("requests_total"), counter.Sum("rate_limited_total")};
}

TEST(Mention, IsAccountedForByARecordOfTheLastFewSeconds) {
  Counter counter;
  counter.Feed(Httpx("10:00:00", 429));
  counter.Feed(JobFailed("10:00:00") + ". Please retry after 20 seconds.");
  EXPECT_EQ(counter.Series("rate_limited_total"), 1);
  EXPECT_EQ(counter.Sum("retry_after_seconds_sum", {{"api", kChat}}), 20);
  counter.Feed("10:00:09 worker: An error occurred (Throttling) when calling the Put operation");
  EXPECT_EQ(counter.Sum("rate_limited_total", {{"api", kChat}}), 1);
  EXPECT_EQ(counter.Sum("rate_limited_total", {{"api", "Put"}}), 1);
  EXPECT_EQ(counter.Sum("ratio_known", {{"api", "Put"}}), 0);
}

TEST(Mention, MakesAFailedRecordARefusalOnce) {
  const std::string request = R"({"event":"api_request","api":"a","status":403})";
  const std::string hit = R"({"event":"rate_limit_hit","api":"a","status":403})";
  const std::string words = "You have exceeded a secondary rate limit";
  EXPECT_EQ(Totals({request, words}), std::pair(1.0, 1.0));
  EXPECT_EQ(Totals({request, words, hit}), std::pair(1.0, 1.0));
  EXPECT_EQ(Totals({request, hit, words}), std::pair(1.0, 1.0));
  EXPECT_EQ(Totals({words, hit, request}), std::pair(1.0, 1.0));
}

TEST(Mention, PrefersTheFailureThatCanBeARefusal) {
  Counter counter;
  counter.Feed(Httpx("10:00:00", 403));
  counter.Feed(Httpx("10:00:00", 404, "other"));
  counter.Feed("10:00:00 worker: API rate limit exceeded");
  EXPECT_EQ(counter.Sum("rate_limited_total", {{"api", kChat}}), 1);
  EXPECT_EQ(counter.Sum("rate_limited_total"), 1);
}

TEST(Mention, IsNotAccountedForByAnotherProviderServiceOrStatus) {
  const std::string record = Httpx("10:00:00", 429);
  EXPECT_EQ(Totals({record, "10:00:00 GET https://api.example.org/a: 429"}), std::pair(2.0, 2.0));
  EXPECT_EQ(Totals({record, R"({"service":"other","error":"status 429"})"}), std::pair(2.0, 2.0));
  EXPECT_EQ(Totals({Httpx("10:00:00", 500), JobFailed("10:00:00")}), std::pair(2.0, 1.0));
}

TEST(Mention, TheSameWordingAgainIsAnotherRefusalWhateverItNames) {
  Counter counter;
  for (const char* name : {"alpha", "beta-2", "gamma/x"}) {
    counter.Feed(std::string("10:00:00 ERROR sync of ") + name + " failed: status 429");
    counter.Feed("10:00:00 WARN giving way: too many requests");
  }
  EXPECT_EQ(counter.Sum("rate_limited_total"), 3);
}

TEST(Mention, ANameWithSpacesDoesNotMakeAnotherWording) {
  const std::string opening = "10:00:00 ERROR could not get a new certificate for the domain ";
  const std::string closing = " because the server said: status 429";
  EXPECT_EQ(Totals({opening + "a" + closing, opening + "a and b" + closing}), std::pair(2.0, 2.0));
}

TEST(Mention, AnotherRequestIdIsAnotherRefusal) {
  const std::string first = "update failed: Rate exceeded, request id: 435bb7ca-df83";
  const std::string second = "could not observe it: Rate exceeded, request id: ";
  EXPECT_EQ(Totals({first, second + "50526010-07d2"}), std::pair(2.0, 2.0));
  EXPECT_EQ(Totals({first, second + "435bb7ca-df83"}), std::pair(1.0, 1.0));
}

TEST(Mention, WithNoTimesArrivalDecides) {
  Counter counter;
  counter.Feed("status 429");
  counter.Feed("too many requests");
  counter.now += 6s;
  counter.Feed("we are being rate limited");
  EXPECT_EQ(counter.Sum("rate_limited_total"), 2);
}

TEST(Mention, AfterThePauseThatOneAnnouncedIsTheNextAttempt) {
  Counter counter;
  counter.Feed("10:00:00 WARN Rate limited, retrying in 2s");
  counter.Feed("10:00:02 ERROR gave up: status 429");
  EXPECT_EQ(counter.Sum("rate_limited_total"), 2);
  EXPECT_EQ(counter.Sum("retries_total"), 1);
}

TEST(Mention, StaysWithACallerThatLogsItsSuccesses) {
  Counter counter;
  counter.Feed(R"({"api":"chat","status":200})");
  counter.Feed(Httpx("10:00:00", 429));
  counter.Feed(R"({"api":"chat","err":{"status":429}})");
  EXPECT_EQ(counter.Sum("rate_limited_ratio", {{"api", "chat"}}), 0.5);
}

TEST(Mention, ThatComesFirstMovesToItsRecordsCaller) {
  Counter counter;
  counter.Feed(JobFailed("10:00:00"));
  counter.Feed(Httpx("10:00:00", 429));
  EXPECT_EQ(counter.Sum("rate_limited_total"), 1);
  EXPECT_EQ(counter.Sum("requests_total"), 1);
  EXPECT_EQ(counter.Sum("rate_limited_ratio", {{"api", kChat}}), 1);
}

TEST(Mention, ThatAScrapeHasSeenStaysSoThatNoCounterFalls) {
  Counter counter;
  counter.Feed(JobFailed("10:00:00"));
  EXPECT_EQ(counter.Sum("rate_limited_total", {{"api", "unknown"}}), 1);
  counter.Feed(Httpx("10:00:00", 429));
  EXPECT_EQ(counter.Sum("rate_limited_total", {{"api", "unknown"}}), 1);
  EXPECT_EQ(counter.Sum("rate_limited_total"), 1);
}

TEST(Mention, ConcurrentCallsThatEachLogThreeLinesAreExact) {
  constexpr int kCalls = 200;
  for (unsigned seed = 0; seed < 10; ++seed) {
    const std::array lines = {Httpx("10:00:00", 429), JobFailed("10:00:00"),
                              std::string("10:00:00 queue: too many requests")};
    std::vector<int> turns;
    for (int call = 0; call < kCalls; ++call) turns.insert(turns.end(), lines.size(), call);
    std::shuffle(turns.begin(), turns.end(), std::mt19937(seed));
    std::array<size_t, kCalls> written{};
    Counter counter;
    for (const int call : turns) counter.Feed(lines.at(written.at(call)++));
    EXPECT_EQ(counter.Sum("rate_limited_total"), kCalls) << "seed " << seed;
  }
}

TEST(TwoKindsOfRecord, CountOnceWithWhatEachKnows) {
  Counter counter;
  for (const int status : {200, 200, 429}) {
    counter.Feed(Httpx("", status));
    counter.Feed(R"({"url":"https://llm.example.com/chat","duration_ms":5,"status":)" +
                 std::to_string(status) + "}");
  }
  EXPECT_EQ(counter.Sum("requests_total"), 3);
  EXPECT_EQ(counter.Sum("rate_limited_total"), 1);
  EXPECT_EQ(counter.Sum("request_duration_seconds_count"), 3);
}

TEST(LibraryRetry, BelongsToTheCallThatFailed) {
  Counter counter;
  counter.Feed(Httpx("10:00:00", 429));
  counter.Feed("10:00:00 openai: Retrying request to /chat in 0.5 seconds");
  EXPECT_EQ(counter.Series("retries_total"), 1);
  EXPECT_EQ(counter.Sum("retries_total", {{"api", kChat}}), 1);
}

TEST(SlowCall, StampedAtItsStartPairsWithItsHitInEitherOrder) {
  const std::string request =
      R"({"api":"a","status":429,"ts":"2027-01-02T05:48:00Z","duration_ms":90000})";
  const std::string hit = R"({"event":"rate_limit_hit","api":"a","ts":"2027-01-02T05:49:30Z"})";
  const std::string late = R"({"event":"rate_limit_hit","api":"a","ts":"2027-01-02T05:49:40Z"})";
  EXPECT_EQ(Totals({request, hit}), std::pair(1.0, 1.0));
  EXPECT_EQ(Totals({hit, request}), std::pair(1.0, 1.0));
  EXPECT_EQ(Totals({request, late}), std::pair(2.0, 2.0));
}

TEST(HitBesideASuccess, IsOneAttemptAndItsRetryAnother) {
  Counter counter;
  counter.Log("api_request", R"("status":200,"request_id":"x","attempt":1)");
  counter.Log("rate_limit_hit", R"("request_id":"x")");
  counter.Log("api_request", R"("status":200,"request_id":"x")");
  EXPECT_EQ(counter.Sum("requests_total"), 2);
  EXPECT_EQ(counter.Sum("rate_limited_total"), 1);
  EXPECT_EQ(counter.Sum("retries_total"), 1);
}

TEST(HitBesideASuccess, NeedsAnIdThatNamesOneCall) {
  Counter counter;
  counter.Log("api_request", R"("status":200,"correlation_id":"job","attempt":1)");
  counter.Log("rate_limit_hit", R"("correlation_id":"job")");
  EXPECT_EQ(counter.Sum("requests_total"), 2);
}

TEST(BorrowedTime, NeverMakesARetryEarly) {
  Counter counter;
  counter.Feed("2027-01-02 05:50:00 worker started");
  counter.Feed("[log_1] post https://example.com/a failed with status 429 in 5ms");
  counter.Feed("RateLimitError: 429 Please try again in 20s");
  counter.Feed(
      "[log_2, retryOf: log_1] post https://example.com/a succeeded with status 200 in 5ms");
  EXPECT_EQ(counter.Sum("retries_total"), 1);
  EXPECT_EQ(counter.Sum("early_retries_total"), 0);
}

TEST(GuessedUnit, NeverMakesARetryEarly) {
  const auto early_retries = [](const DecodeOptions& options) {
    Counter counter({}, options);
    counter.Feed(R"({"api":"a","status":429,"retry_after":500,"time":"2027-01-02T05:50:00Z"})");
    counter.Feed(R"({"api":"a","status":200,"attempt":2,"time":"2027-01-02T05:50:02Z"})");
    return counter.Sum("early_retries_total");
  };
  EXPECT_EQ(early_retries({}), 0);
  EXPECT_EQ(early_retries({.units = {{"retry_after", 1e-3}}}), 0);
  EXPECT_EQ(early_retries({.units = {{"retry_after", 1}}}), 1);
}

}  // namespace
}  // namespace throttlewatch::test
