// One incident, in real time: through a real Prometheus and Alertmanager with the shipped files,
// through the agent's own notifier with its default settings, and through `report`.
#include "support/incident.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "support/agent.h"
#include "support/alertmanager.h"
#include "support/http_sink.h"
#include "support/prometheus.h"

namespace throttlewatch::test {
namespace {

using testing::HasSubstr;

enum class Topic { kCredit, kTheRest };

// The summaries and descriptions of each message that has an alert on the topic.
std::vector<std::string> MessagesAbout(const HttpSink& sink, Topic topic) {
  std::vector<std::string> messages;
  for (const HttpRequest& request : sink.requests()) {
    std::string text;
    const auto body = nlohmann::json::parse(request.body);
    for (const auto& alert : body.at("alerts")) {
      if ((alert.at("labels").at("alertname") == "RateLimitOutOfCredit") !=
          (topic == Topic::kCredit))
        continue;
      text += alert.at("annotations").value("summary", "") + "\n" +
              alert.at("annotations").value("description", "") + "\n";
    }
    if (!text.empty()) messages.push_back(text);
  }
  return messages;
}

std::string AllAboutTheCut(const HttpSink& sink) {
  std::string text;
  for (const std::string& message : MessagesAbout(sink, Topic::kTheRest)) text += message;
  return text;
}

bool HasHeardAll(const HttpSink& sink) {
  const std::string text = AllAboutTheCut(sink);
  return text.find("900 to 120") != std::string::npos &&
         text.find("5 services") != std::string::npos;
}

void ExpectOnePageThatNamesTheCause(const HttpSink& sink) {
  const std::string text = AllAboutTheCut(sink);
  EXPECT_LE(MessagesAbout(sink, Topic::kTheRest).size(), 2) << text;
  EXPECT_THAT(text, testing::ContainsRegex("llm.example.com .*model=big-1.*: the requests limit "
                                           "fell from 900 to 120 at [0-9:]{8} UTC"));
  EXPECT_THAT(text, HasSubstr("llm.example.com is refusing 5 services"));
  for (const char* service : Incident::kServices) EXPECT_THAT(text, HasSubstr(service));
  EXPECT_THAT(text, testing::Not(HasSubstr("side-project")));
  EXPECT_THAT(MessagesAbout(sink, Topic::kCredit),
              testing::ElementsAre(
                  testing::AllOf(HasSubstr("side-project"), HasSubstr("needs a payment"))));
  for (const HttpRequest& request : sink.requests())
    EXPECT_THAT(request.body, testing::Not(HasSubstr("nightly-job")));
}

TEST(PrometheusIncident, ACutIsOnePageThatNamesItsCause) {
  using std::chrono::steady_clock;
  const TempDir dir;
  const HttpSink from_alertmanager;
  const HttpSink from_agent;
  const Alertmanager alertmanager(from_alertmanager.Url("/alerts"));
  WriteFile(dir / "c.yml", "inputs: [app.log]\nalerts: {notify: [{type: webhook, url: '" +
                               from_agent.Url() + "'}]}");
  const Agent agent(dir, {"--config.file", "c.yml"});
  const Prometheus prometheus({agent.http_port()}, {.alertmanager_port = alertmanager.port()});

  Incident incident(
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count());
  auto next_second = steady_clock::now();
  const auto keep_calling = [&] {
    for (; next_second <= steady_clock::now(); next_second += std::chrono::seconds(1))
      AppendFile(dir / "app.log", incident.Run(1));
    return true;
  };
  ASSERT_TRUE(Stays(keep_calling, std::chrono::seconds(10)));
  incident.SetLimit(120);
  // The limit on the wait is the promise: refusals confirm a cut within two minutes.
  ASSERT_TRUE(WaitFor(
      [&] { return keep_calling() && HasHeardAll(from_alertmanager) && HasHeardAll(from_agent); },
      std::chrono::minutes(2)))
      << AllAboutTheCut(from_alertmanager) << "\n"
      << AllAboutTheCut(from_agent);
  // A retry storm fires last. Even then, Alertmanager holds nothing that would make another
  // message.
  ASSERT_TRUE(WaitFor(
      [&] {
        return keep_calling() &&
               !prometheus.Query(R"(ALERTS{alertname="RateLimitRetryStorm", alertstate="firing"})")
                    .empty();
      },
      2 * kPatience));
  ASSERT_TRUE(Stays(keep_calling, std::chrono::seconds(5)));
  std::multiset<std::string> not_hidden;
  for (const HeldAlert& alert : alertmanager.Alerts()) {
    if (!alert.inhibited) not_hidden.insert(alert.labels.at("alertname"));
  }
  EXPECT_THAT(not_hidden, testing::ElementsAre("RateLimitLowered", "RateLimitOutOfCredit",
                                               "RateLimitProviderRatioHigh"));
  ExpectOnePageThatNamesTheCause(from_alertmanager);
  ExpectOnePageThatNamesTheCause(from_agent);
  EXPECT_TRUE(agent.Shows("throttlewatch_retries_exhausted_total", {}, incident.given_up()));

  const auto report =
      nlohmann::json::parse(RunProgram(dir, {"report", "--json", "--config.file", "c.yml"}).out);
  std::multiset<std::string> findings;
  for (const auto& finding : report.at("findings")) findings.insert(finding.value("id", ""));
  EXPECT_THAT(findings, testing::ElementsAre("out_of_credit", "quota_lowered"));
  EXPECT_EQ(report.at("totals").at("retries_exhausted"), incident.given_up());
}

}  // namespace
}  // namespace throttlewatch::test
