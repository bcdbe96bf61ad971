#include "alert/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "common/text.h"
#include "event/event.h"

namespace throttlewatch {
namespace {

std::string Whole(double count) {
  return FormatCount(static_cast<uint64_t>(std::min(count, 1e18)));
}

double RatioOf(const Evidence& evidence) {
  return Known(evidence.threshold) && evidence.requests > 0 ? evidence.refused / evidence.requests
                                                            : 0;
}

// Someone will paste the command that it is put in.
bool IsSafeInShell(std::string_view text) {
  return !text.empty() && !text.starts_with('-') &&
         std::all_of(text.begin(), text.end(), [](char c) {
           return IsLetter(c) || IsDigit(c) || c == '_' || c == '-' || c == '.' || c == ':';
         });
}

}  // namespace

std::string Summary(const Alert& alert) {
  if (alert.Label("alertname") == kTestAlert)
    return "this is a test of throttlewatch's notifications";
  const char* verb = alert.resolved_at == kNoTime ? "is" : "was";
  if (alert.Label("alertname") == kInputStuck) {
    return Printable(fmt::format("throttlewatch {} stuck reading {}", verb, alert.Label("input")));
  }
  std::string who = alert.Label("service");
  for (const auto& [name, value] : alert.labels) {
    if (name != "alertname" && name != "severity" && name != "service" && name != "api") {
      who += fmt::format(" {}={}", name, value);
    }
  }
  if (alert.Label("alertname") == kServiceRatioHigh) {
    return Printable(fmt::format("{} {} rate limited across its APIs", who, verb));
  }
  return Printable(fmt::format("{} {} rate limited on {}", who, verb, alert.Label("api")));
}

std::string Figures(const Alert& alert) {
  const Evidence& evidence = alert.evidence;
  if (alert.Label("alertname") == kTestAlert) return "Nothing is wrong.";
  if (alert.Label("alertname") == kInputStuck) {
    return alert.firing() ? "No input is being counted." : "It is counting again.";
  }
  const std::string window = FormatSpan(Seconds(evidence.window));
  if (alert.resolved_at != kNoTime) {
    const std::string lasted = FormatSpan(Seconds(alert.resolved_at - alert.fired_at));
    if (evidence.requests == 0)
      return fmt::format("It lasted {}. There has been no traffic for {}.", lasted, window);
    return fmt::format("It lasted {}. Now {} of {} logged requests were refused in {}.", lasted,
                       Whole(evidence.refused), Whole(evidence.requests), window);
  }
  if (!Known(evidence.threshold)) {
    return fmt::format(
        "{} requests refused in {}; the ratio is unknown, as no successes are logged.",
        Whole(evidence.refused), window);
  }
  return fmt::format(
      "{} refused: {} of {} requests in {}{} (threshold {:g}%).", FormatPercent(RatioOf(evidence)),
      Whole(evidence.refused), Whole(evidence.requests), window,
      evidence.callers_refused > 1 ? fmt::format(", on {} APIs", evidence.callers_refused) : "",
      evidence.threshold * 100);
}

std::string Details(const Alert& alert) {
  if (alert.Label("alertname") == kInputStuck) return "Its file system does not answer.";
  const Evidence& evidence = alert.evidence;
  std::vector<std::string> parts;
  if (Known(evidence.retry_after))
    parts.push_back("Retry-After " + FormatSpan(evidence.retry_after) + ".");
  const std::string quota =
      evidence.dimension == kDefaultLabel ? "Quota" : "Quota (" + evidence.dimension + ")";
  if (Known(evidence.remaining)) {
    parts.push_back(fmt::format("{}: {}{} left.", quota, Whole(evidence.remaining),
                                Known(evidence.limit) ? " of " + Whole(evidence.limit) : ""));
  } else if (Known(evidence.limit)) {
    parts.push_back(fmt::format("{}: limit {}.", quota, Whole(evidence.limit)));
  }
  parts.emplace_back(evidence.early_retries ? "Retries are coming early."
                                            : "No early retries seen.");
  if (!evidence.request_id.empty())
    parts.push_back("Last refused request_id: " + evidence.request_id);
  return Printable(fmt::format("{}", fmt::join(parts, " ")));
}

std::string NextStep(const Alert& alert) {
  if (alert.Label("alertname") == kInputStuck) {
    return "Next: bring the mount back, or take the input out of the config and restart.";
  }
  const Evidence& evidence = alert.evidence;
  const char* fix = !Known(evidence.threshold)
                        ? "log every attempt as an api_request event, to get a ratio"
                    : evidence.early_retries ? "make retries wait for Retry-After"
                    : evidence.remaining == 0
                        ? "the quota is spent, so slow the caller or pause jobs that can wait"
                        : "pace the caller's bursts";
  const std::string trace =
      IsSafeInShell(evidence.request_id)
          ? fmt::format(", and `throttlewatch trace {} LOG` one call", evidence.request_id)
          : "";
  return fmt::format("Next: {}. `throttlewatch report LOG` shows the cause{}.", fix, trace);
}

std::string Advice(const Alert& alert) {
  if (!alert.firing() || alert.Label("alertname") == kTestAlert) return "";
  return "\n" + Details(alert) + "\n" + NextStep(alert);
}

std::string Heading(const Alert& alert) {
  if (alert.resolved_at != kNoTime) return fmt::format("RESOLVED ({})", alert.Label("severity"));
  return alert.critical() ? "CRITICAL" : "WARNING";
}

std::vector<const Alert*> WorstFirst(const Alerts& alerts) {
  std::vector<const Alert*> shown;
  for (const auto& [labels, alert] : alerts) {
    const auto critical = alerts.find(labels.With("severity", "critical"));
    if (alert.critical() || critical == alerts.end() ||
        critical->second.firing() != alert.firing()) {
      shown.push_back(&alert);
    }
  }
  const auto weight = [](const Alert* alert) {
    return std::tuple(alert->firing(), alert->critical(), RatioOf(alert->evidence),
                      alert->evidence.refused);
  };
  std::stable_sort(shown.begin(), shown.end(),
                   [&](const Alert* a, const Alert* b) { return weight(a) > weight(b); });
  return shown;
}

}  // namespace throttlewatch
