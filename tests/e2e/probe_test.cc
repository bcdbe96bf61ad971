// `probe` against a scripted provider on loopback.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/agent.h"
#include "support/certificate.h"
#include "support/http_sink.h"
#include "support/wait.h"

namespace throttlewatch::test {
namespace {

constexpr const char* kProbeKey = "sk-Live-4f9XQ2mz81TTab";

// With no proxy, whatever the environment names.
Finished RunProbe(const Arguments& arguments, std::string_view input = {}) {
  return RunCommand(Concat(Program({"env", "no_proxy=*"}), Concat({"probe"}, arguments)), input);
}

void ExpectNoProbeKey(const Finished& run) {
  for (const char* part : {"4f9XQ2", "4f9xq2", "81TTab", "81ttab"}) {
    EXPECT_THAT(run.out + run.err, testing::Not(testing::HasSubstr(part)));
  }
}

TEST(Probe, SaysThatAnEmptyAccountNeedsAPayment) {
  const HttpSink provider({{429, {}, R"({"error":{"code":"insufficient_quota"}})"}});
  EXPECT_EQ(RunProbe({provider.Url()}).out,
            "HTTP 429: out of credit. The account needs a payment, not a slower caller.\n");
  EXPECT_EQ(nlohmann::json::parse(RunProbe({"--json", provider.Url()}).out)["out_of_credit"], true);
}

TEST(Probe, ShowsEachDimensionOfARefusalAndDoesNotRetry) {
  const HttpSink provider({{429,
                            {{"Retry-After", "12"},
                             {"x-ratelimit-limit-requests", "500"},
                             {"x-ratelimit-remaining-requests", "0"},
                             {"x-ratelimit-reset-requests", "6m0s"},
                             {"x-ratelimit-limit-tokens", "1000000"}}}});
  const Finished text = RunProbe({provider.Url(), "-d", R"({"max_tokens":1000})"});
  EXPECT_EQ(text.status, 0) << text.err;
  EXPECT_THAT(text.out, testing::StartsWith("HTTP 429: rate limited\nRetry-After: 12s\n"));
  EXPECT_THAT(text.out, testing::ContainsRegex("requests +500 +0 +in 6m, at 2"));
  EXPECT_THAT(text.out, testing::ContainsRegex("tokens +1,000,000 +- +-"));
  EXPECT_EQ(provider.requests().size(), 1U);

  const auto json = nlohmann::json::parse(RunProbe({"--json", provider.Url()}).out);
  EXPECT_EQ(json["status"], 429);
  EXPECT_EQ(json["rate_limited"], true);
  EXPECT_EQ(json["retry_after_seconds"], 12);
  EXPECT_EQ(json["quotas"][0]["dimension"], "requests");
  EXPECT_EQ(json["quotas"][0]["reset_after_seconds"], 360);
  EXPECT_TRUE(json["quotas"][1]["remaining"].is_null());
}

TEST(Probe, MeasuresMomentsFromTheServersOwnClock) {
  const HttpSink provider({{403,
                            {{"Date", "Tue, 14 Nov 2023 22:13:20 GMT"},
                             {"Retry-After", "Tue, 14 Nov 2023 22:13:50 GMT"},
                             {"X-RateLimit-Remaining", "0"},
                             {"X-RateLimit-Reset", "1700000090"}}}});
  const auto json = nlohmann::json::parse(RunProbe({"--json", provider.Url()}).out);
  EXPECT_EQ(json["rate_limited"], true);
  EXPECT_EQ(json["retry_after_seconds"], 30);
  EXPECT_EQ(json["quotas"][0]["reset_after_seconds"], 90);
}

TEST(Probe, KnowsARefusalByItsHeadersOrItsBodyAndPrintsNoneOfTheBody) {
  const HttpSink provider({{403, {{"Retry-After", "60"}, {"X-RateLimit-Remaining", "4100"}}},
                           {403, {}, R"({"message":"You have exceeded a secondary rate limit."})"},
                           {403, {}, R"({"message":"Bad credentials"})"}});
  EXPECT_THAT(RunProbe({provider.Url()}).out, testing::StartsWith("HTTP 403: rate limited\n"));
  const std::string by_body = RunProbe({provider.Url()}).out;
  EXPECT_THAT(by_body, testing::StartsWith("HTTP 403: rate limited\n"));
  EXPECT_THAT(by_body, testing::Not(testing::HasSubstr("secondary")));
  EXPECT_THAT(RunProbe({provider.Url()}).out, testing::StartsWith("HTTP 403: not authorised"));
}

TEST(Probe, SendsTheMethodHeadersAndBodyThatItIsGiven) {
  const HttpSink provider;
  const TempDir dir;
  WriteFile(dir / "headers", "# staging\r\nAuthorization: Bearer abc\r\n\r\nX-Team: a:b\r\n");
  const Finished run = RunProbe({"-X", "PUT", "-H", "@" + dir / "headers", "-d", "@-", "-H",
                                 "X-Tags: [a,b]", provider.Url("/v1?a=1")},
                                "[1,2]");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, testing::HasSubstr("names no quota"));
  const HttpRequest sent = provider.requests().at(0);
  EXPECT_EQ(sent.method + " " + sent.target + " " + sent.body, "PUT /v1?a=1 [1,2]");
  EXPECT_THAT(sent.headers,
              testing::IsSupersetOf(HttpHeaders{{"authorization", "Bearer abc"},
                                                {"x-team", "a:b"},
                                                {"x-tags", "[a,b]"},
                                                {"content-type", "application/json"}}));

  ASSERT_EQ(RunProbe({"-d", "[1, 2]", provider.Url()}).status, 0);
  EXPECT_EQ(provider.requests().at(1).method + " " + provider.requests().at(1).body, "POST [1, 2]");
}

TEST(Probe, DoesNotFollowARedirect) {
  const HttpSink elsewhere;
  const HttpSink provider({{307, {{"Location", elsewhere.Url()}}}});
  EXPECT_THAT(RunProbe({provider.Url()}).out, testing::HasSubstr("307: a redirect"));
  EXPECT_TRUE(elsewhere.requests().empty());
}

TEST(Probe, WithholdsACredentialThatTheServerEchoes) {
  const std::string key = kProbeKey;
  const HttpSink provider({{401,
                            {{"X-RateLimit-Scope", "key " + key.substr(4)},
                             {"X-RateLimit-Limit", "60"},
                             {"X-RateLimit-Limit-" + key, "7"},
                             {"RateLimit", '"' + key + "\";r=5"},
                             {"Set-Cookie", key}},
                            "bad key " + key}});
  const std::string with_password =
      "http://user:" + key + "@127.0.0.1:" + std::to_string(provider.port());
  for (const Arguments& call : std::vector<Arguments>{
           {"-H", "Authorization: Bearer " + key, provider.Url()},
           {"-H", "X-Anything: " + key, provider.Url()},
           {"-H", "Authorization: Basic dTpzay1MaXZlLTRmOVhRMm16ODFUVGFi", provider.Url()},
           {"-d", R"({"key":")" + key + R"("})", provider.Url()},
           {provider.Url("/v1?key=sk-Live-4f9%58Q2m%7A81T%54ab")},
           {provider.Url("/hooks/" + key)},
           {with_password}}) {
    for (const Finished& run : {RunProbe(call), RunProbe(Concat({"--json"}, call))}) {
      EXPECT_THAT(run.out,
                  testing::AllOf(testing::HasSubstr("(withheld)"), testing::HasSubstr("60")));
      ExpectNoProbeKey(run);
    }
  }
}

TEST(Probe, WithholdsACredentialThatIsAllDigits) {
  const HttpSink provider(
      {{200, {{"X-RateLimit-Limit", "918273645"}, {"X-RateLimit-Remaining", "3"}}}});
  const auto json =
      nlohmann::json::parse(RunProbe({"--json", "-H", "X-Key: 918273645", provider.Url()}).out);
  EXPECT_TRUE(json["quotas"][0]["limit"].is_null());
  EXPECT_EQ(json["quotas"][0]["remaining"], 3);
}

TEST(Probe, RefusesBadArgumentsWithoutSendingOrRepeatingThem) {
  const HttpSink provider;
  const std::string key = kProbeKey;
  for (const Arguments& bad : std::vector<Arguments>{{"-H", "A: " + key + "\r\nInjected: 1"},
                                                     {"-H", "A: " + key + "\nInjected: 1"},
                                                     {"-H", "A\r\nB: " + key},
                                                     {"-H", "Bearer " + key},
                                                     {"-H", "Authorization:", "Bearer", key},
                                                     {"-H", "Content-Length: 0", "-d", key},
                                                     {"-H", "Transfer-Encoding: chunked"},
                                                     {"-H", "@" + key},
                                                     {"-H", "@-", "-d", "@-"},
                                                     {"-X", "GET / HTTP/1.1\r\nA: " + key},
                                                     {"-d", key, "-d", key},
                                                     {"--token=" + key},
                                                     {"--timeout", "0"}}) {
    const Finished run = RunProbe(Concat({provider.Url()}, bad));
    EXPECT_EQ(run.status, 2) << bad.back();
    EXPECT_THAT(run.err, testing::StartsWith("throttlewatch: "));
    ExpectNoProbeKey(run);
  }
  EXPECT_EQ(RunProbe({provider.Url("/\r\nInjected: 1")}).status, 2);
  EXPECT_THAT(RunProbe({"-H", "@-", provider.Url()}, "A: 1\nB: 2\rC: 3\n").err,
              testing::HasSubstr("line 2 of"));
  EXPECT_TRUE(provider.requests().empty());
}

TEST(Probe, FailsOnceWhenNoAnswerComes) {
  const HttpSink provider({{HttpSink::kHangUp}, {HttpSink::kStall}});
  const Finished dropped = RunProbe({provider.Url(std::string("/?key=") + kProbeKey)});
  EXPECT_EQ(dropped.status, 1);
  ExpectNoProbeKey(dropped);
  EXPECT_EQ(provider.requests().size(), 1U);
  const Finished stalled = RunProbe({"--timeout", "200ms", "--json", provider.Url()});
  EXPECT_EQ(stalled.status, 1);
  EXPECT_EQ(nlohmann::json::parse(stalled.out)["error"], "no answer in 200ms");
}

TEST(Probe, TrustsAPrivateAuthorityOnlyWhenToldTo) {
  const TempDir dir;
  MakeCertificate(dir / "server", "IP:127.0.0.1");
  WriteFile(dir / "c.yml", "web: {tls: {cert_file: server.pem, key_file: server.key}}");
  const Process server(Concat(Program(), RunArguments({"--config.file", "c.yml"})), dir.path());
  int port = 0;
  ASSERT_TRUE(WaitFor(
      [&] { return (port = NumberAfter(server.err(), "https://127.0.0.1:").value_or(0)) != 0; }));
  const std::string url = "https://127.0.0.1:" + std::to_string(port) + "/-/healthy";
  EXPECT_THAT(RunProbe({"--ca-file", dir / "server.pem", url}).out,
              testing::StartsWith("HTTP 200"));
  const Finished untrusted = RunProbe({url});
  EXPECT_EQ(untrusted.status, 1);
  EXPECT_THAT(untrusted.out, testing::HasSubstr("certificate"));
}

}  // namespace
}  // namespace throttlewatch::test
