// What is shown of a line, and how showing it bears on later lines.
#include <gmock/gmock.h>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

TEST(Shown, ADimensionLosesItsSecret) {
  Counter counter;
  counter.Log("rate_limit_hit", R"("dimension":"search?key=hunter2","remaining":0)");
  EXPECT_THAT(counter.Text(), testing::HasSubstr(R"(dimension="search")"));
  EXPECT_THAT(counter.Text(), testing::Not(testing::HasSubstr("hunter2")));
}

TEST(Shown, ARequestIdIsKeptOnlyIfItIsJustAnId) {
  for (const auto& [id, shown] :
       std::map<std::string, std::string>{{"req_1", "req_1"},
                                          {"ab/cd==", "ab/cd=="},
                                          {"ann@example.com", ""},
                                          {"https://example.com/a", ""}}) {
    Counter counter;
    counter.Log("rate_limit_hit", R"("request_id":")" + id + '"');
    EXPECT_EQ(counter.tally().Peek(counter.now).callers.at(0).last_refused_id, shown);
  }
}

TEST(Shown, APeekDoesNotChangeWhichDimensionARefusalIsFiledUnder) {
  Counter counter;
  counter.Log("api_request", R"("status":429)");
  counter.tally().Peek(counter.now);
  counter.Log("rate_limit_hit", R"("dimension":"tokens","remaining":0)");
  const Snapshot snapshot = counter.tally().Peek(counter.now);
  ASSERT_EQ(snapshot.callers.at(0).quotas.size(), 2U);
  for (const Quota& quota : snapshot.callers[0].quotas) {
    EXPECT_EQ(quota.hits, quota.dimension == "tokens" ? 1U : 0U);
  }
}

TEST(Shown, RowsThatANewLabelLeavesBehindGiveUpTheirPlaces) {
  Counter counter({}, {.labels = {{"env", "env"}}});
  for (const std::string more : {"", R"(,"env":"prod")"}) {
    counter.tally().SetOptions({});
    for (int i = 0; i < 800; ++i) {
      counter.Log("api_request", R"("status":200,"api":"a)" + std::to_string(i) + '"' + more);
    }
  }
  EXPECT_EQ(counter.Sum("requests_total", {{"env", "prod"}}), 800);
  EXPECT_EQ(counter.Sum("overflow_total"), 0);
}

}  // namespace
}  // namespace throttlewatch::test
