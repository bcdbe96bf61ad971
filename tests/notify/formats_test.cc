#include "notify/formats.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "common/notice.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

constexpr Time kSigningTime{std::chrono::seconds(1'700'000'000)};

Alerts FiringCallers(int count, const std::string& service = "shop") {
  Alerts alerts;
  for (int i = 0; i < count * 2; ++i) {
    const Alert alert{.labels = {{"alertname", kRatioHigh},
                                 {"severity", i % 2 == 0 ? "warning" : "critical"},
                                 {"service", service},
                                 {"api", "订单-" + std::to_string(i / 2)}},
                      .fired_at = kSigningTime,
                      .evidence = {.requests = 2000,
                                   .refused = 200,
                                   .threshold = i % 2 == 0 ? 0.01 : 0.05,
                                   .window = std::chrono::minutes(5),
                                   .retry_after = 12,
                                   .dimension = "tokens",
                                   .limit = 1000,
                                   .remaining = 0,
                                   .early_retries = true,
                                   .request_id = service + "_1"}};
    alerts[alert.labels] = alert;
  }
  return alerts;
}

HttpCall Message(const std::string& type, const Alerts& alerts, const std::string& secret = "") {
  return BuildCall(
      {.type = type, .url = ParseUrl("https://chat.example.com/send?key=k"), .secret = secret},
      {.host = "web-1"}, alerts, kSigningTime);
}

std::string ChatText(const std::string& type, const Alerts& alerts) {
  return json::parse(Message(type, alerts).body)
      .at(json::json_pointer(std::string(FindFormat(type)->text_at)));
}

TEST(ChatMessage, IsEnoughToActOn) {
  EXPECT_EQ(
      ChatText("slack", FiringCallers(1)),
      "[throttlewatch] web-1\n\n"
      "CRITICAL RateLimitRatioHigh: shop is rate limited on 订单-0\n"
      "10.0% refused: 200 of 2,000 requests in 5m (threshold 5%).\n"
      "Retry-After 12s. Quota (tokens): 0 of 1,000 left. Retries are coming early. "
      "Last refused request_id: shop_1\n"
      "Next: make retries wait for Retry-After. `throttlewatch report LOG` shows the cause, and "
      "`throttlewatch trace shop_1 LOG` one call.");
}

TEST(ChatMessage, AHundredCallersFitEachServicesLimit) {
  for (const auto& [type, limit] :
       {std::pair("slack", 4000), {"dingtalk", 20000}, {"feishu", 20000}, {"wecom", 2048}}) {
    const std::string text = ChatText(type, FiringCallers(100));
    EXPECT_LE(text.size(), limit) << type;
    EXPECT_THAT(text, HasSubstr("100 firing"));
    EXPECT_THAT(text, testing::EndsWith(" more."));
  }
  EXPECT_LE(ChatText("wecom", FiringCallers(1, std::string(900, '<'))).size(), 2048);
}

TEST(ChatMessage, TextFromLogsMentionsNobodyAndIsInNoCommand) {
  for (const char* type : {"slack", "dingtalk", "feishu", "wecom"}) {
    const std::string text =
        ChatText(type, FiringCallers(1, "<!channel><at user_id=\"all\">\n$(x)"));
    EXPECT_EQ(text.find_first_of("<>"), std::string::npos) << text;
    EXPECT_THAT(text, Not(HasSubstr("\n$(")));
    EXPECT_THAT(text, Not(HasSubstr("throttlewatch trace")));
  }
}

TEST(ChatMessage, IsSignedAsEachServiceAsks) {
  EXPECT_EQ(
      Message("dingtalk", FiringCallers(1), "SECexample").url.target,
      "/send?key=k&timestamp=1700000000000&sign=uroalHrWHORz59talE1o26b8HuX2kOp8WlAN91F9Pj0%3D");
  const json feishu = json::parse(Message("feishu", FiringCallers(1), "SECexample").body);
  EXPECT_EQ(feishu.at("timestamp"), "1700000000");
  EXPECT_EQ(feishu.at("sign"), "giaCP81WKcKmxS0uSLlrqVVwRIDJGES6GpFgEr4g4C4=");
}

TEST(Urls, NoProxyNamesDomainsAndNetworks) {
  setenv("https_proxy", "proxy.example.com:3128", 1);
  setenv("no_proxy", ".inside.example.com, 192.0.2.0/24, one.example.com:8443", 1);
  for (const std::string host : {"a.inside.example.com", "inside.example.com", "192.0.2.7",
                                 "one.example.com:8443", "localhost"}) {
    EXPECT_FALSE(ProxyFor(ParseUrl("https://" + host))) << host;
  }
  for (const std::string host : {"notinside.example.com", "198.51.100.7", "one.example.com"}) {
    EXPECT_TRUE(ProxyFor(ParseUrl("https://" + host))) << host;
  }
  unsetenv("https_proxy");
  unsetenv("no_proxy");
}

TEST(Urls, AreTakenApartOrRefusedWithoutBeingRepeated) {
  EXPECT_EQ(ParseUrl("HTTPS://me:p%40ss@[::1]?a=b#c"),
            (Url{true, {"::1", 443}, "me:p@ss", "/?a=b"}));
  for (const char* text :
       {"example.com/SECRET", "ftp://example.com/SECRET", "http://example.com:x/SECRET",
        "http:///SECRET", "http://example.com/SECRET\r\nHost: x"}) {
    EXPECT_THAT([&] { ParseUrl(text); },
                testing::ThrowsMessage<UserError>(Not(HasSubstr("SECRET"))))
        << text;
  }
}

}  // namespace
}  // namespace throttlewatch
