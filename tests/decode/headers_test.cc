#include <gmock/gmock.h>

#include <sstream>

#include "decode/reading.h"

namespace throttlewatch::test {
namespace {

constexpr double kMinuteLater = kArrivalEpoch + 60;

// Each quota as "dimension limit remaining reset", with ? for what is unknown. A reset is
// "+SECONDS" if it was a span, and "@SECONDS" after the line's arrival if it was a moment.
std::string QuotasOf(const SeenEvent& event) {
  std::ostringstream out;
  for (const SeenEvent::Quota& quota : event.quotas) {
    out << (out.tellp() > 0 ? "; " : "") << quota.dimension;
    for (const double amount : {quota.limit, quota.remaining}) {
      Known(amount) ? out << ' ' << amount : out << " ?";
    }
    if (Known(quota.reset_after)) out << " +" << quota.reset_after;
    if (Known(quota.reset_at)) out << " @" << quota.reset_at - kArrivalEpoch;
  }
  return out.str();
}

SeenEvent RefusalWith(const std::string& headers) {
  return EventOf(R"("status":429,"headers":{)" + headers + "}");
}

struct ProviderRow {
  std::string provider;
  std::string headers;
  std::string quotas;
};

void PrintTo(const ProviderRow& row, std::ostream* out) { *out << row.provider; }

const std::string kEpoch = std::to_string(static_cast<int64_t>(kMinuteLater));

const std::vector<ProviderRow> kProviderRows = {
    {"OpenAi",
     R"("x-ratelimit-limit-requests":"60","x-ratelimit-remaining-requests":"59",)"
     R"("x-ratelimit-reset-requests":"12ms","x-ratelimit-limit-tokens":"9000",)"
     R"("x-ratelimit-remaining-tokens":"0","x-ratelimit-reset-tokens":"6m0s")",
     "requests 60 59 +0.012; tokens 9000 0 +360"},
    {"Anthropic",
     R"("anthropic-ratelimit-requests-limit":"50","anthropic-ratelimit-tokens-remaining":"7",)"
     R"("anthropic-ratelimit-input-tokens-remaining":"0",)"
     R"("anthropic-ratelimit-output-tokens-reset":"2027-01-02T06:01:00Z")",
     "requests 50 ?; tokens ? 7; input-tokens ? 0; output-tokens ? ? @60"},
    {"GitHub",
     R"("x-ratelimit-limit":"30","x-ratelimit-remaining":"0","x-ratelimit-used":"30",)"
     R"("x-ratelimit-resource":"search","x-ratelimit-reset":)" +
         kEpoch,
     "search 30 0 @60"},
    {"GitLab",
     R"("RateLimit-Limit":"60","RateLimit-Remaining":"0","RateLimit-Name":"throttle_web",)"
     R"("RateLimit-Reset":)" +
         kEpoch,
     "throttle_web 60 0 @60"},
    {"Discord",
     R"("X-RateLimit-Limit":"5","X-RateLimit-Remaining":"0","X-RateLimit-Reset-After":"1.5",)"
     R"("X-RateLimit-Scope":"user","X-RateLimit-Reset":)" +
         kEpoch + ".5",
     "user 5 0 +1.5"},
    {"X",
     R"("x-rate-limit-limit":"15","x-rate-limit-remaining":"0","x-rate-limit-reset":)" + kEpoch,
     "default 15 0 @60"},
    {"Atlassian",
     R"("X-RateLimit-Limit":"100","X-RateLimit-Reset":"2027-01-02T06:01Z","RateLimit-Reason":"burst")",
     "burst 100 ? @60"},
    {"Shopify", R"("X-Shopify-Shop-Api-Call-Limit":"32/40")", "default 40 8"},
    {"AzureResourceManager",
     R"("x-ms-ratelimit-remaining-subscription-reads":"11999",)"
     R"("x-ms-ratelimit-remaining-resource":"Microsoft.Compute/Get3Min;0,Microsoft.Compute/Get30Min;7")",
     "subscription-reads ? 11999; Microsoft.Compute/Get3Min ? 0; Microsoft.Compute/Get30Min ? 7"},
    {"HubSpot",
     R"("X-HubSpot-RateLimit-Max":"100","X-HubSpot-RateLimit-Remaining":"0",)"
     R"("X-HubSpot-RateLimit-Interval-Milliseconds":"10000","X-HubSpot-RateLimit-Daily":"5000",)"
     R"("X-HubSpot-RateLimit-Daily-Remaining":"4000")",
     "default 100 0; daily 5000 4000"},
    {"Salesforce",
     R"x("Sforce-Limit-Info":"api-usage=25/5000; per-app-api-usage=17/250(appName=a)")x",
     "api-usage 5000 4975; per-app-api-usage 250 233"},
    {"DockerHub", R"("ratelimit-limit":"100;w=21600","ratelimit-remaining":"76;w=21600")",
     "default 100 76"},
    {"Envoy", R"("X-RateLimit-Limit":"20, 20;w=1, 900;w=3600","X-RateLimit-Reset":"1")",
     "default 20 ? +1"},
    {"Kong",
     R"("RateLimit-Limit":"6","RateLimit-Reset":"47","X-RateLimit-Limit-Minute":"6",)"
     R"("X-RateLimit-Remaining-Minute":"0","X-RateLimit-Remaining-Day":"90")",
     "default 6 ? +47; minute 6 0; day ? 90"},
    {"IetfDraft7", R"("RateLimit":"limit=1000, remaining=0, reset=12")", "default 1000 0 +12"},
    {"IetfDraft8",
     R"("RateLimit":"\"burst\";r=0;t=12","RateLimit-Policy":"\"burst\";q=100;w=60, \"day\";q=900")",
     "burst 100 0 +12; day 900 ?"},
    {"Unknowns", R"("x-ratelimit-limit":"-1","x-ratelimit-remaining":"-","x-ratelimit-reset":"")",
     ""},
};

class Provider : public testing::TestWithParam<ProviderRow> {};

TEST_P(Provider, HeadersBecomeQuotas) {
  EXPECT_EQ(QuotasOf(RefusalWith(GetParam().headers)), GetParam().quotas);
}

INSTANTIATE_TEST_SUITE_P(Table, Provider, testing::ValuesIn(kProviderRows),
                         [](const auto& row) { return row.param.provider; });

TEST(Headers, MillisecondsWinOverRetryAfterInEitherOrder) {
  for (const char* headers : {R"("retry-after":"2","retry-after-ms":"1500")",
                              R"("x-ms-retry-after-ms":"1500","retry-after":"2")"}) {
    EXPECT_EQ(RefusalWith(headers).retry_after_seconds, 1.5) << headers;
  }
}

TEST(Headers, ADateIsMeasuredFromTheResponsesOwn) {
  const std::string date = R"("date":"Wed, 01 Jan 2020 00:00:30 GMT",)";
  EXPECT_EQ(
      RefusalWith(date + R"("retry-after":"Wed, 01 Jan 2020 00:00:42 GMT")").retry_after_seconds,
      12);
  EXPECT_EQ(
      RefusalWith(date + R"("retry-after":"Wed, 01 Jan 2020 00:00:00 GMT")").retry_after_seconds,
      0);
}

TEST(Headers, AreFoundUnderEachPrefix) {
  for (const char* member :
       {R"("upstream_http_x_ratelimit_remaining":"3")", R"("origin_X-Ratelimit-Remaining":"3")",
        R"("resp_headers":{"X-Ratelimit-Remaining":["3"]})", R"("rateLimit":{"remaining":3})",
        R"("http.response.header.x-ratelimit-remaining":["3"])", R"("rateLimitRemaining":3)"}) {
    EXPECT_EQ(QuotasOf(EventOf(std::string(R"("status":200,)") + member)), "default ? 3") << member;
  }
}

TEST(Headers, AUnitInANameIsNotADimension) {
  EXPECT_EQ(QuotasOf(EventOf(R"("status":200,"rateLimitRemaining":3,"rateLimitResetSeconds":9)")),
            "default ? 3 +9");
}

TEST(Headers, OnlySomeErrorsAreRefusals) {
  for (const auto& [members, refusals] : std::map<std::string, uint64_t>{
           {R"("status":403,"headers":{"x-ratelimit-remaining":"0"})", 1},
           {R"("status":403,"headers":{"x-ratelimit-remaining":"1"})", 0},
           {R"("status":503,"headers":{"retry-after":"5"})", 0},
           {R"("status":529)", 0},
           {R"("status":400,"event":"rate_limit_hit")", 1},
           {R"("status":200,"event":"rate_limit_hit")", 1},
           {R"("status":8,"event":"rate_limit_hit")", 1}}) {
    EXPECT_EQ(ReadText("{" + members + "}").snapshot.callers.at(0).rate_limited, refusals)
        << members;
  }
}

TEST(Headers, DimensionsOnOneLineAreBounded) {
  std::string headers = R"("date":"x")";
  for (char name = 'a'; name <= 'z'; ++name)
    headers += ",\"ratelimit-limit-" + std::string(2, name) + "\":1";
  EXPECT_EQ(RefusalWith(headers).quotas.size(), LimitReader::kMaxDimensions);
}

}  // namespace
}  // namespace throttlewatch::test
