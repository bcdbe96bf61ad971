#include "config/alerts.h"

#include <fmt/format.h>

#include <algorithm>

#include "notify/formats.h"

namespace throttlewatch {
namespace {

const Format& ReadFormat(const YamlValue& type) {
  if (const Format* format = FindFormat(type.Text())) return *format;
  std::vector<std::string_view> types;
  for (const Format& format : Formats()) types.push_back(format.type);
  type.FailUnknown("type", type.Text(), types);
}

void ReadReceiver(const YamlValue& item, std::vector<ReceiverOptions>& receivers) {
  ReceiverOptions receiver;
  const Format* format = nullptr;
  int urls = 0;
  const auto set_url = [&](Value v, const std::string& text) {
    receiver.url = v.As([&](const std::string&) { return ParseUrl(text); });
    ++urls;
  };
  item.Read({
      {"type", [&](Value v) { format = &ReadFormat(v); }},
      {"name", [&](Value v) { receiver.name = v.Text(); }},
      {"url", [&](Value v) { set_url(v, v.Text()); }},
      {"url_file", [&](Value v) { set_url(v, v.FileContents()); }},
      {"secret", [&](Value v) { receiver.secret = v.Text(); }},
      {"secret_file", [&](Value v) { receiver.secret = v.FileContents(); }},
      {"bearer_token_file", [&](Value v) { receiver.bearer_token = v.FileContents(); }},
      {"ca_file", [&](Value v) { receiver.ca_file = v.Path(); }},
      {"timeout",
       [&](Value v) {
         receiver.timeout = v.Span(std::chrono::milliseconds(100), std::chrono::minutes(5));
       }},
  });
  if (format == nullptr || urls != 1)
    item.Fail("expected a `type`, and either `url` or `url_file`");
  if (!receiver.secret.empty() && format->signature == Format::Signature::kNone) {
    item.Fail(fmt::format("messages to {} are not signed; remove the secret", format->type));
  }
  receiver.type = format->type;
  const auto taken = [&](const std::string& name) {
    return std::any_of(receivers.begin(), receivers.end(),
                       [&](const auto& other) { return other.name == name; });
  };
  if (taken(receiver.name)) item.Fail("an earlier receiver has this name");
  for (int number = 1; receiver.name.empty() || taken(receiver.name); ++number) {
    receiver.name = number == 1 ? receiver.type : fmt::format("{}-{}", receiver.type, number);
  }
  receivers.push_back(std::move(receiver));
}

double ReadThreshold(const YamlValue& value) {
  if (value.Number(0, 100) >= 1) value.Fail("expected a ratio below 1, such as 0.05 or 5%");
  return value.Number(0, 1);
}

}  // namespace

void ReadAlerts(const YamlValue& alerts, NotifyOptions& options) {
  using namespace std::chrono_literals;
  std::optional<Duration> interval;
  alerts.Read({
      {"warning", [&](Value v) { options.warning = ReadThreshold(v); }},
      {"critical", [&](Value v) { options.critical = ReadThreshold(v); }},
      {"min_refusals",
       [&](Value v) { options.min_refusals = static_cast<double>(v.Count(1, 1'000'000'000)); }},
      {"window", [&](Value v) { options.window = v.Span(1s, 24h); }},
      {"for", [&](Value v) { options.pending_for = v.Span(0s, 24h); }},
      {"resolve_after", [&](Value v) { options.resolve_after = v.Span(0s, 24h); }},
      {"interval", [&](Value v) { interval = v.Span(100ms, 1min); }},
      {"host", [&](Value v) { options.host = v.Text(); }},
      {"external_url",
       [&](Value v) {
         v.As(ParseUrl);
         options.external_url = v.Text();
       }},
      {"notify",
       [&](Value v) {
         for (Value item : v.Items()) ReadReceiver(item, options.receivers);
       }},
  });
  if (options.warning > options.critical) alerts.Fail("`warning` is above `critical`");
  // The default interval is shortened for a short window, to evaluate it at least this often.
  constexpr int kEvaluationsInWindow = 5;
  options.interval =
      interval.value_or(std::min(options.interval, options.window / kEvaluationsInWindow));
}

}  // namespace throttlewatch
