#include "notify/formats.h"

#include <fmt/format.h>
#include <openssl/hmac.h>

#include <nlohmann/json.hpp>

#include "alert/wording.h"
#include "common/hash.h"
#include "common/json_line.h"
#include "common/text.h"
#include "http/base64.h"

namespace throttlewatch {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr std::string_view kTextEnvelope = R"({"msgtype":"text","text":{}})";
// In these chats "<" begins an @-mention and cannot be escaped, so a full-width one replaces it.
constexpr std::array<std::string_view, 3> kFullWidth = {"&", "＜", "＞"};

// DingTalk and WeCom allow 20 messages a minute, which is one each 3 seconds.
constexpr Duration kGapFor20AMinute = 3100ms;

// Alertmanager is told that a firing alert ends this far ahead. It is sent again each minute, so it
// ends by itself only if the agent dies.
constexpr Duration kFiringAlertLifetime = 4min;

constexpr auto kFormats = std::to_array<Format>({
    {"alertmanager", Format::Body::kAlertmanagerApi},
    {"webhook", Format::Body::kWebhook},
    {"slack",
     Format::Body::kChat,
     1s,
     R"({"mrkdwn":false})",
     "/text",
     "",
     3900,
     {"&amp;", "&lt;", "&gt;"}},
    {"dingtalk", Format::Body::kChat, kGapFor20AMinute, kTextEnvelope, "/text/content", "errcode",
     8000, kFullWidth, Format::Signature::kInQuery},
    {"feishu", Format::Body::kChat, 1s, R"({"msg_type":"text"})", "/content/text", "code", 8000,
     kFullWidth, Format::Signature::kInBody, "StatusCode"},
    {"wecom", Format::Body::kChat, kGapFor20AMinute, kTextEnvelope, "/text/content", "errcode",
     2048, kFullWidth},
});

std::string Escape(const Format& format, std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const size_t which = std::string_view("&<>").find(c);
    escaped += which == std::string_view::npos ? std::string_view(&c, 1) : format.markup[which];
  }
  return escaped;
}

// The text of a chat message: the worst few alerts in full, then one line each for as many as fit,
// then how many are left.
std::string Digest(const Format& format, const NotifyOptions& options, const Alerts& alerts) {
  constexpr size_t kInFull = 3;
  constexpr size_t kRoomForCount = 32;  // for "... and 1234 more."
  const std::vector<const Alert*> shown = WorstFirst(alerts);
  const auto firing = static_cast<size_t>(std::count_if(
      shown.begin(), shown.end(), [](const Alert* alert) { return alert->firing(); }));
  // A robot can be set to accept only messages with a keyword, so each begins with the same word.
  std::string text = "[throttlewatch] " + Escape(format, Printable(options.host));
  if (shown.size() > 1)
    text += fmt::format(": {} firing, {} resolved", firing, shown.size() - firing);
  const std::string footer =
      options.external_url.empty() ? "" : "\n\n" + Escape(format, options.external_url);
  const size_t room =
      format.max_text_bytes - std::min(footer.size() + kRoomForCount, format.max_text_bytes);
  for (size_t i = 0; i < shown.size(); ++i) {
    const Alert& alert = *shown[i];
    std::string part = fmt::format("{}{} {}: {}{}{}", i <= kInFull ? "\n\n" : "\n", Heading(alert),
                                   alert.Label("alertname"), Summary(alert),
                                   i < kInFull ? "\n" : ". ", Figures(alert));
    if (i < kInFull) part += Advice(alert);
    part = Escape(format, part);
    if (i > 0 && text.size() + part.size() > room) {
      return fmt::format("{}\n... and {} more.{}", text, shown.size() - i, footer);
    }
    text += part;
    text.resize(CutUtf8(text, room).size());
  }
  return text + footer;
}

std::string HmacBase64(const std::string& key, const std::string& message) {
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data(),
       nullptr);
  return Base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

// DingTalk takes the signature in the query, and Feishu in the body. They differ in what is signed.
void Sign(const Format& format, const std::string& secret, Time now, json& body, Url& url) {
  const auto millis = std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch()).count();
  if (format.signature == Format::Signature::kInQuery) {
    url.target +=
        fmt::format("{}timestamp={}&sign={}", Contains(url.target, "?") ? '&' : '?', millis,
                    PercentEncode(HmacBase64(secret, fmt::format("{}\n{}", millis, secret))));
  } else {
    body["timestamp"] = std::to_string(millis / 1000);
    body["sign"] = HmacBase64(fmt::format("{}\n{}", millis / 1000, secret), "");
  }
}

// An alert in the form of Alertmanager's API. `open_end` is its `endsAt` if it is still firing.
json AlertJson(const Alert& alert, const NotifyOptions& options, const std::string& open_end) {
  json labels = alert.labels.map();
  labels["instance"] = options.host;
  return {{"labels", labels},
          {"annotations",
           {{"summary", Summary(alert)},
            {"description", Figures(alert) + Advice(alert)},
            {"runbook_url",
             "/usr/share/doc/throttlewatch/runbooks.md#" + Fold(alert.Label("alertname"))}}},
          {"startsAt", FormatTime(alert.fired_at)},
          {"endsAt", alert.firing() ? open_end : FormatTime(alert.resolved_at)},
          {"generatorURL", options.external_url}};
}

// The entries under `key`, which is "labels" or "annotations", that all the alerts share.
json Common(const json& alerts, const char* key) {
  json common = alerts.empty() ? json::object() : alerts.front()[key];
  for (const json& alert : alerts) {
    for (auto item = common.begin(); item != common.end();) {
      item = alert[key].value(item.key(), json()) == *item ? std::next(item) : common.erase(item);
    }
  }
  return common;
}

json WebhookBody(const ReceiverOptions& receiver, const NotifyOptions& options,
                 const Alerts& alerts, size_t firing_left_out) {
  json list = json::array();
  bool any_firing = firing_left_out > 0;
  for (const auto& [labels, alert] : alerts) {
    json& item = list.emplace_back(AlertJson(alert, options, "0001-01-01T00:00:00Z"));
    item["status"] = alert.firing() ? "firing" : "resolved";
    item["fingerprint"] = fmt::format("{:016x}", Hash(OneLineJson(item["labels"])));
    any_firing = any_firing || alert.firing();
  }
  json group_labels = {{"instance", options.host}};
  std::string group_key = fmt::format("instance=\"{}\"", options.host);
  if (!alerts.empty() && IsInBillingGroup(alerts.begin()->second)) {
    group_labels["alertname"] = kOutOfCreditAlert;
    group_key = fmt::format("alertname=\"{}\", {}", kOutOfCreditAlert, group_key);
  }
  return {{"version", "4"},
          {"groupKey", fmt::format("{{}}:{{{}}}", group_key)},
          {"truncatedAlerts", firing_left_out},
          {"status", any_firing ? "firing" : "resolved"},
          {"receiver", receiver.name},
          {"groupLabels", group_labels},
          {"commonLabels", Common(list, "labels")},
          {"commonAnnotations", Common(list, "annotations")},
          {"externalURL", options.external_url},
          {"alerts", list}};
}

}  // namespace

std::span<const Format> Formats() { return kFormats; }

const Format* FindFormat(std::string_view type) {
  const auto* found = std::find_if(kFormats.begin(), kFormats.end(),
                                   [&](const Format& format) { return format.type == type; });
  return found != kFormats.end() ? found : nullptr;
}

HttpCall BuildCall(const ReceiverOptions& receiver, const NotifyOptions& options,
                   const Alerts& alerts, Time now, size_t firing_left_out) {
  const Format& format = *FindFormat(receiver.type);
  HttpCall call{.method = "POST",
                .url = receiver.url,
                .headers = {{"Content-Type", "application/json"}},
                .timeout = receiver.timeout};
  if (!receiver.bearer_token.empty())
    call.headers.emplace_back("Authorization", "Bearer " + receiver.bearer_token);
  call.head_only = format.body != Format::Body::kChat;
  json body = json::array();
  if (format.body == Format::Body::kAlertmanagerApi) {
    std::string& target = call.url.target;
    while (target.ends_with('/')) target.pop_back();
    if (!Contains(target, "/api/v2/alerts")) target += "/api/v2/alerts";
    for (const auto& [labels, alert] : alerts)
      body.push_back(AlertJson(alert, options, FormatTime(now + kFiringAlertLifetime)));
  } else if (format.body == Format::Body::kWebhook) {
    body = WebhookBody(receiver, options, alerts, firing_left_out);
  } else {
    body = json::parse(format.envelope);
    body[json::json_pointer(std::string(format.text_at))] = Digest(format, options, alerts);
    if (!receiver.secret.empty()) Sign(format, receiver.secret, now, body, call.url);
  }
  call.body = OneLineJson(body);
  return call;
}

}  // namespace throttlewatch
