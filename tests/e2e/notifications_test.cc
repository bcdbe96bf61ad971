// The agent's own alerts, delivered to a real Alertmanager and to loopback stand-ins for the chats.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "support/agent.h"
#include "support/alertmanager.h"
#include "support/certificate.h"
#include "support/faults.h"
#include "support/http_sink.h"
#include "support/log_lines.h"
#include "support/loopback.h"
#include "support/wait.h"

namespace throttlewatch::test {
namespace {

class Notifications : public testing::Test {
 protected:
  static std::string To(const std::string& type, const std::string& url,
                        const std::string& more = "") {
    return fmt::format("{{type: {}, url: '{}'{}}},", type, url, more);
  }

  Arguments Configure(const std::string& receivers) {
    WriteFile(dir_ / "c.yml",
              "inputs: [app.log]\nalerts: {for: 0s, interval: 200ms, host: web-1, notify: [" +
                  receivers + "]}");
    return {"--config.file", "c.yml"};
  }

  void Refuse() { AppendFile(dir_ / "app.log", RequestLines("shop", "orders", 100, 10)); }
  void Recover() {
    AppendFile(dir_ / "app.log", RequestLine("shop", "orders", 200, R"(,"event_count":100000)"));
  }

  Finished NotifyTest(const std::string& receivers, const Arguments& environment = {}) {
    return RunCommand(Concat(Program(Concat({"env"}, environment)),
                             Concat({"notify-test"}, Configure(receivers))),
                      "", dir_.path());
  }

  static nlohmann::json BodyOf(const HttpSink& sink, size_t index) {
    return nlohmann::json::parse(sink.requests().at(index).body);
  }

  TempDir dir_;
};

std::set<std::string> KeysOf(const nlohmann::json& object) {
  std::set<std::string> keys;
  for (const auto& item : object.items()) keys.insert(item.key());
  return keys;
}

TEST_F(Notifications, ARealAlertmanagerGetsAnAlertAndItsResolution) {
  const HttpSink theirs;
  const HttpSink ours;
  const Alertmanager alertmanager(theirs.Url());
  const Agent agent(dir_,
                    Configure(To("alertmanager", alertmanager.Url()) + To("webhook", ours.Url())));
  Refuse();
  ASSERT_TRUE(WaitFor([&] { return alertmanager.Alerts().size() == 2; }));
  for (const HeldAlert& alert : alertmanager.Alerts()) {
    EXPECT_EQ(alert.labels.at("alertname"), "RateLimitRatioHigh");
    EXPECT_EQ(alert.labels.at("instance"), "web-1");
    EXPECT_EQ(alert.inhibited, alert.labels.at("severity") == "warning");
  }
  // Our webhook has the shape of the real one.
  ASSERT_TRUE(theirs.Receives(1) && ours.Receives(1));
  EXPECT_EQ(KeysOf(BodyOf(ours, 0)), KeysOf(BodyOf(theirs, 0)));
  EXPECT_EQ(KeysOf(BodyOf(ours, 0)["alerts"][0]), KeysOf(BodyOf(theirs, 0)["alerts"][0]));
  EXPECT_EQ(BodyOf(ours, 0)["alerts"][0]["endsAt"], BodyOf(theirs, 0)["alerts"][0]["endsAt"]);

  Recover();
  EXPECT_TRUE(WaitFor([&] { return alertmanager.Alerts().empty(); }));
  ASSERT_TRUE(ours.Receives(2));
  EXPECT_EQ(BodyOf(ours, 1)["status"], "resolved");
}

TEST_F(Notifications, EachChatGetsItsFormatAndThenAResolution) {
  const HttpSink slack;
  const HttpSink dingtalk({{200, {}, R"({"errcode":0})"}});
  const HttpSink feishu({{200, {}, R"({"code":0})"}});
  const HttpSink wecom({{200, {}, R"({"errcode":0})"}});
  const Agent agent(dir_, Configure(To("slack", slack.Url()) + To("dingtalk", dingtalk.Url()) +
                                    To("feishu", feishu.Url()) + To("wecom", wecom.Url())));
  const auto expect_all = [&](size_t index, const std::string& text) {
    for (const auto& [sink, where] : {std::pair(&slack, "/text"),
                                      {&dingtalk, "/text/content"},
                                      {&feishu, "/content/text"},
                                      {&wecom, "/text/content"}}) {
      ASSERT_TRUE(sink->Receives(index + 1));
      EXPECT_THAT(BodyOf(*sink, index).value(nlohmann::json::json_pointer(where), ""),
                  testing::HasSubstr(text));
    }
  };
  Refuse();
  expect_all(0, "CRITICAL RateLimitRatioHigh: shop is rate limited on orders");
  Recover();
  expect_all(1, "RESOLVED");
  EXPECT_EQ(BodyOf(wecom, 0)["msgtype"], "text");
  EXPECT_EQ(BodyOf(feishu, 0)["msg_type"], "text");
  EXPECT_TRUE(agent.Shows("notifications_total", {}, 8));
}

TEST_F(Notifications, FailuresAreRetriedSignedAfreshAndDelayNobodyElse) {
  const HttpSink hung({HttpReply{HttpSink::kStall}});
  const HttpSink slow({{HttpSink::kStall}, {200}});
  const HttpSink limited({{429, {{"retry-after", "3"}}}, {200}});
  const HttpSink robot(
      {{200, {}, R"({"errcode":310000,"errmsg":"HUSH"})"}, {200, {}, R"({"errcode":0})"}});
  WriteFile(dir_ / "secret", "HUSH\n");
  WriteFile(dir_ / "url", hung.Url("/HUSH") + "\n");
  const Agent agent(
      dir_, Configure("{type: webhook, name: hung, url_file: url, timeout: 5m}," +
                      To("webhook", slow.Url("/HUSH"), ", timeout: 2s") +
                      To("slack", limited.Url("/HUSH")) +
                      To("dingtalk", robot.Url("/?access_token=HUSH"), ", secret_file: secret")));
  Refuse();
  ASSERT_TRUE(agent.Shows("notifications_total", {}, 3));
  EXPECT_TRUE(agent.Shows("notifications_pending", {{"receiver", "hung"}}, 2));
  EXPECT_TRUE(agent.Shows("notification_failures_total", {{"receiver", "dingtalk"}}, 1));
  EXPECT_GE(limited.requests()[1].arrived - limited.requests()[0].arrived, std::chrono::seconds(3));
  EXPECT_THAT(robot.requests()[0].target, testing::HasSubstr("&sign="));
  EXPECT_NE(robot.requests()[0].target, robot.requests()[1].target);
  EXPECT_TRUE(agent.Logs("errcode 310000"));
  const std::string shown = agent.log() + HttpGet(agent.http_port(), "/metrics").body +
                            HttpGet(agent.http_port(), "/api/status").body +
                            ReadFile(dir_ / "var/state");
  EXPECT_EQ(shown.find("HUSH"), std::string::npos);
}

TEST_F(Notifications, AHundredCallersMakeOneDigest) {
  const HttpSink slack;
  std::string lines;
  for (int i = 0; i < 100; ++i)
    lines += RequestLine("shop", std::to_string(i), 429, R"(,"event_count":5)");
  const Agent agent(dir_, Configure(To("slack", slack.Url())));
  AppendFile(dir_ / "app.log", lines);
  ASSERT_TRUE(agent.Shows("notifications_total", {}, 1));
  EXPECT_TRUE(agent.Shows("notifications_pending", {}, 0));
  EXPECT_THAT(slack.requests()[0].body, testing::HasSubstr("100 firing"));
}

TEST_F(Notifications, AFloodArrivesWholeInBoundedMessagesThatShrinkIfRejected) {
  const HttpSink webhook({{413}, {200}});
  std::string lines;
  for (int i = 0; i < 150; ++i)
    lines += RequestLine("shop", std::to_string(i), 429, R"(,"event_count":5)");
  WriteFile(dir_ / "app.log", lines);
  const Agent agent(dir_, Concat(Configure(To("webhook", webhook.Url())), {"--from-start"}));
  ASSERT_TRUE(agent.Shows("alerts_firing", {}, 300));
  ASSERT_TRUE(agent.Shows("notifications_pending", {}, 0));
  EXPECT_EQ(BodyOf(webhook, 0)["alerts"].size(), 100U);
  EXPECT_EQ(BodyOf(webhook, 0)["truncatedAlerts"], 200);
  EXPECT_EQ(BodyOf(webhook, 1)["alerts"].size(), 50U);
  std::set<std::string> told;
  for (size_t i = 1; i < webhook.requests().size(); ++i) {
    const nlohmann::json body = BodyOf(webhook, i);
    for (const auto& alert : body["alerts"]) told.insert(alert["fingerprint"].dump());
  }
  EXPECT_EQ(told.size(), 300U);
}

TEST_F(Notifications, AnAlertThatIsRejectedDoesNotBlockTheNext) {
  const HttpSink webhook({{400}, {400}, {200}});
  const Agent agent(dir_, Configure(To("webhook", webhook.Url())));
  Refuse();
  ASSERT_TRUE(webhook.Receives(4));
  const auto only_severity = [&](size_t index) {
    return BodyOf(webhook, index)["commonLabels"].value("severity", "");
  };
  EXPECT_EQ(only_severity(1), "critical");
  EXPECT_EQ(only_severity(2), "warning");
  EXPECT_THAT(webhook.requests()[3].body, testing::HasSubstr("critical"));
}

TEST_F(Notifications, TheServicesOwnAnswerDecidesAndIsQuotedWithoutSecrets) {
  const HttpSink feishu({{200, {}, R"({"StatusCode":0,"StatusMessage":"success"})"}});
  const HttpSink slack({{200, {}, R"({"ok":false,"error":"channel_not_found"})"}});
  const HttpSink plain({{403, {}, "no such key hush1234 for this robot"}});
  const Finished test = NotifyTest(To("feishu", feishu.Url()) + To("slack", slack.Url()) +
                                   To("wecom", plain.Url("/robot/send?key=hush1234")));
  EXPECT_THAT(test.out, testing::ContainsRegex("feishu +ok"));
  EXPECT_THAT(test.out, testing::ContainsRegex("slack +FAILED.*channel_not_found"));
  EXPECT_THAT(test.out, testing::HasSubstr("no such key (hidden) for this robot"));
}

TEST_F(Notifications, ASecondAddressIsTriedIfTheFirstDoesNotAnswer) {
  const HttpSink chat;
  // A listener whose queue is full lets a connection wait for ever.
  const Descriptor silent = Occupy(Transport::kTcp);
  Checked(listen(silent.get(), 0), "shorten a listener's queue");
  const Descriptor queued = Connect(Transport::kTcp, PortOf(silent));
  const std::string url =
      fmt::format("http://{}.silent-first.test:{}/", PortOf(silent), chat.port());
  const Finished test =
      RunCommand(Concat(ProgramWithFaults(), Concat({"notify-test"}, Configure(To("slack", url)))),
                 "", dir_.path());
  EXPECT_EQ(test.status, 0) << test.out << test.err;
  EXPECT_EQ(chat.requests().size(), 1U);
}

TEST_F(Notifications, ARestartNeitherRepeatsNorResolvesNorForgets) {
  const HttpSink told;
  const HttpSink untold({{HttpSink::kStall}, {200}});
  const Arguments arguments =
      Configure(To("webhook", told.Url()) + To("webhook", untold.Url(), ", timeout: 5m"));
  {
    Agent agent(dir_, arguments);
    Refuse();
    ASSERT_TRUE(untold.Receives(1));
    ASSERT_TRUE(agent.Shows("notifications_total", {}, 1));
    agent.Stop(SIGKILL);
  }
  const Agent agent(dir_, arguments);
  ASSERT_TRUE(untold.Receives(2));
  EXPECT_TRUE(Stays([&] { return told.requests().size() == 1; }, std::chrono::seconds(2)));
  EXPECT_TRUE(agent.Shows("alerts_firing", {}, 2));
  Recover();
  ASSERT_TRUE(told.Receives(2));
  EXPECT_EQ(BodyOf(told, 1)["status"], "resolved");
}

TEST_F(Notifications, NotifyTestReportsEachAnswer) {
  const HttpSink good;
  const HttpSink bad({HttpReply{404}});
  EXPECT_EQ(NotifyTest(To("slack", good.Url())).status, 0);
  EXPECT_THAT(good.requests().at(0).body, testing::HasSubstr("Nothing is wrong"));
  const Finished both = NotifyTest(To("slack", good.Url()) + To("slack", bad.Url()));
  EXPECT_EQ(both.status, 1);
  EXPECT_THAT(both.out, testing::ContainsRegex("slack +ok +HTTP 200\n *slack-2 +FAILED +HTTP 404"));
  EXPECT_EQ(NotifyTest("").status, 2);
}

// Another agent is the HTTPS server. It answers a POST with 405, which shows that TLS went well.
TEST_F(Notifications, CertificatesAndHostNamesAreVerified) {
  MakeCertificate(dir_ / "site", "DNS:localhost");
  WriteFile(dir_ / "server.yml", "web: {tls: {cert_file: site.pem, key_file: site.key}}");
  const Process server(Concat(Program(), RunArguments({"--config.file", "server.yml"})),
                       dir_.path());
  std::optional<int> port;
  ASSERT_TRUE(WaitFor(
      [&] { return (port = NumberAfter(server.err(), "https://127.0.0.1:")).has_value(); }));
  const auto outcome = [&](const char* host, const char* more) {
    return NotifyTest(To("webhook", fmt::format("https://{}:{}/", host, *port), more)).out;
  };
  EXPECT_THAT(outcome("localhost", ""), testing::HasSubstr("bad certificate: self-signed"));
  EXPECT_THAT(outcome("127.0.0.1", ", ca_file: site.pem"), testing::HasSubstr("mismatch"));
  EXPECT_THAT(outcome("localhost", ", ca_file: site.pem"), testing::HasSubstr("HTTP 405"));
}

// The proxy is a stand-in on loopback that forwards nothing, so the name is never looked up.
TEST_F(Notifications, TheProxyVariablesAreHonoured) {
  const HttpSink local;
  const HttpSink proxy({{200}, {407}});
  const Arguments variables = {fmt::format("http_proxy=http://me:pw@127.0.0.1:{}", proxy.port()),
                               "https_proxy=" + proxy.Url(), "no_proxy=other"};
  EXPECT_EQ(NotifyTest(To("slack", "http://chat.invalid/x"), variables).status, 0);
  EXPECT_EQ(proxy.requests().at(0).target, "http://chat.invalid/x");
  EXPECT_EQ(proxy.requests().at(0).headers.at("proxy-authorization"), "Basic bWU6cHc=");
  EXPECT_THAT(NotifyTest(To("slack", "https://chat.invalid/x"), variables).out,
              testing::HasSubstr("the proxy answered HTTP 407"));
  EXPECT_EQ(proxy.requests().at(1).method + " " + proxy.requests().at(1).target,
            "CONNECT chat.invalid:443");
  EXPECT_EQ(NotifyTest(To("slack", local.Url()), variables).status, 0);
  EXPECT_EQ(local.requests().size(), 1);
}

TEST_F(Notifications, AWebhookStaysFiringUntilAllHaveResolved) {
  const HttpSink hook({{200, {}, std::string(70000, 'x')}});
  const Agent agent(dir_, Configure(To("webhook", hook.Url())));
  AppendFile(dir_ / "app.log",
             RequestLines("shop", "orders", 100, 10) + RequestLines("mail", "send", 100, 10));
  ASSERT_TRUE(agent.Shows("notifications_total", {}, 1));
  Recover();
  ASSERT_TRUE(hook.Receives(2));
  EXPECT_EQ(BodyOf(hook, 1)["status"], "firing");
  EXPECT_EQ(BodyOf(hook, 1)["alerts"].size(), 4);
}

TEST_F(Notifications, AReceiversNewUrlIsToldWhatIsFiring) {
  const HttpSink before;
  const HttpSink after;
  Agent agent(dir_, Configure(To("webhook", before.Url())));
  Refuse();
  ASSERT_TRUE(agent.Shows("notifications_total", {}, 1));
  Configure(To("webhook", after.Url()));
  agent.process().Signal(SIGHUP);
  EXPECT_TRUE(after.Receives(1));
}

TEST_F(Notifications, ARestartWithAnotherWindowResolvesNothing) {
  {
    const Agent agent(dir_, Configure(""));
    Refuse();
    ASSERT_TRUE(agent.Shows("alerts_firing", {}, 2));
  }
  WriteFile(dir_ / "c.yml", "inputs: [app.log]\nalerts: {interval: 200ms, window: 10m}");
  const Agent agent(dir_, {"--config.file", "c.yml"});
  EXPECT_TRUE(
      Stays([&] { return agent.Scrape().Sum("alerts_firing") == 2; }, std::chrono::seconds(3)));
}

}  // namespace
}  // namespace throttlewatch::test
