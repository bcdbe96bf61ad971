#include "offline/check/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/text.h"
#include "event/event.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostCallersAdvised = 3;

std::string SuccessLine(std::string_view service, std::string_view api) {
  return fmt::format(R"({{"event":"api_request","service":{},"api":{},"status":200}})",
                     Quote(service), Quote(api));
}

void AdviseOnUnreadLines(const Survey& survey, std::vector<Advice>& all) {
  const auto guess = std::max_element(survey.guesses.begin(), survey.guesses.end(),
                                      [](auto& a, auto& b) { return a.count < b.count; });
  if (guess != survey.guesses.end()) {
    Advice& advice = all.emplace_back(Advice{.id = "unread_status"});
    advice.message = fmt::format(
        "Ignored lines have what looks like an HTTP status in {} ({}). If it is one, name it in "
        "`fields`.",
        Quote(guess->status_key), Where(survey, *guess));
    advice.settings.push_back({guess->inputs, "fields", "status", guess->status_key});
    if (!guess->url_key.empty()) {
      advice.settings.push_back({guess->inputs, "fields", "url", guess->url_key});
    }
    return;
  }
  if (survey.snapshot.totals.Lines(Result::kCounted) > 0) return;
  const bool lacks_events =
      std::any_of(survey.causes.begin(), survey.causes.end(), [](const CauseSighting& seen) {
        return seen.cause == Cause::kNoEvent || seen.cause == Cause::kPlainText;
      });
  if (survey.causes.empty()) {
    all.push_back({"nothing_counted", "Nothing would be counted: the log is empty."});
  } else if (!lacks_events) {
    all.push_back({"nothing_counted", "Nothing would be counted, for the causes listed."});
  } else {
    all.push_back({"nothing_counted",
                   "Nothing would be counted. Log a line like this for every attempt, or name your "
                   "own keys in the config's `fields`:",
                   SuccessLine("my-service", "reports.create"),
                   {}});
  }
}

bool EndsAlike(std::string_view a, std::string_view b) {
  const std::string left = Fold(a);
  const std::string right = Fold(b);
  return left.ends_with(right) || right.ends_with(left);
}

// The caller whose successes may belong with the refusals of `lone`: one of a like name, or else
// the only one of its service.
const Caller* OtherName(const Caller& lone, const std::vector<Caller>& callers) {
  const Caller* last = nullptr;
  size_t candidates = 0;
  for (const Caller& other : callers) {
    if (!other.ratio_known || other.service != lone.service || other.name == lone.name) continue;
    if (EndsAlike(other.name, lone.name)) return &other;
    last = &other;
    ++candidates;
  }
  return candidates == 1 ? last : nullptr;
}

Advice AdviseOnLoneRefusals(const Caller& lone, const std::vector<Caller>& callers) {
  const std::string line = SuccessLine(lone.service, lone.name);
  for (const Caller& other : callers) {
    if (!other.ratio_known || other.name != lone.name) continue;
    if (other.service == lone.service) {
      return {"two_names",
              fmt::format("The refusals of {} have other labels than its successes, so they have "
                          "no ratio. Log the keys in `labels` on both.",
                          Quote(lone.name))};
    }
    if (lone.service == kUnknownLabel || EndsAlike(other.service, lone.service)) {
      return {"two_names",
              fmt::format("{} has refusals under the service {} and successes under {}, so it has "
                          "no ratio. Give both lines one service.",
                          Quote(lone.name), Quote(lone.service), Quote(other.service))};
    }
  }
  if (const Caller* other = OtherName(lone, callers)) {
    return {"two_names",
            fmt::format("{} has only failures, so it has no ratio, and {} has successes. If they "
                        "are one API, `rename` joins them. If not, log its successes too:",
                        Quote(lone.name), Quote(other->name)),
            line,
            {{{}, "rename", lone.name, other->name}}};
  }
  return {"no_successes",
          fmt::format("{} logs only failures, so its 429 ratio is unknown. Log its successes too:",
                      Quote(lone.name)),
          line};
}

void AdviseOnCallers(const Survey& survey, std::vector<Advice>& all) {
  size_t lone = 0;
  for (const Caller& caller : survey.snapshot.callers) {
    if (caller.ratio_known || caller.rate_limited == 0 || ++lone > kMostCallersAdvised) continue;
    all.push_back(AdviseOnLoneRefusals(caller, survey.snapshot.callers));
  }
  if (lone > kMostCallersAdvised) {
    all.push_back({"no_successes", fmt::format("Other callers that log only failures: {}.",
                                               FormatCount(lone - kMostCallersAdvised))});
  }
  if (survey.snapshot.totals.overflow[static_cast<size_t>(Overflow::kCaller)] > 0) {
    all.push_back(
        {"too_many_callers",
         fmt::format("Callers past the limit were folded into {}. Group their names with "
                     "`rename`, or raise `limits.callers` and `limits.callers_per_service`.",
                     kOverflowLabel)});
  }
}

// Only a proposal for the user to confirm: the unit that makes `number` an everyday span.
std::string_view LikelyUnit(double number) {
  if (number >= 1e6) return "ns";
  return number < 10 && number != std::floor(number) ? "s" : "ms";
}

void AdviseOnValues(const Survey& survey, std::vector<Advice>& all) {
  for (const CauseSighting& seen : survey.causes) {
    if (seen.key.empty()) continue;
    const std::string_view id = Describe(seen.cause).name;
    if (seen.cause == Cause::kAttemptZero) {
      all.push_back({id,
                     fmt::format("{} counts from 0 ({}), so first retries are missed. Name it as "
                                 "`retry_count` in `fields`.",
                                 Quote(seen.key), Where(survey, seen)),
                     {},
                     {{seen.inputs, "fields", "retry_count", seen.key}}});
    } else if (Known(seen.number)) {
      const std::string unit(LikelyUnit(seen.number));
      const char* field = seen.cause == Cause::kDurationUnit ? "duration" : "retry_after";
      all.push_back({id,
                     fmt::format("{} has no unit, so it is left out. If {} ({}) means {}, set "
                                 "`units` to {}; the choices are s, ms, us and ns.",
                                 Quote(seen.key), seen.number, Where(survey, seen),
                                 FormatSpan(seen.number * UnitSeconds(unit).value()), unit),
                     {},
                     {{seen.inputs, "units", field, unit}}});
    }
  }
}

void AdviseOnNames(const Survey& survey, std::vector<Advice>& all) {
  if (survey.no_api.count > 0) {
    all.push_back({"no_api", fmt::format("Some requests name no API ({}), so they share the name "
                                         "\"unknown\". Log `api` or `url`, or name your key as "
                                         "`api` in `fields`.",
                                         Where(survey, survey.no_api))});
  }
  if (survey.no_service.count > 0) {
    all.push_back({"no_service",
                   fmt::format("Some lines name no service ({}). Put yours in `service`.",
                               Where(survey, survey.no_service)),
                   {},
                   {{survey.no_service.inputs, "service", {}, "my-service"}}});
  }
  if (survey.proxied.count > 0) {
    all.push_back({"proxy_log",
                   "This is a proxy's log, so each request that it passed on counts as a call. If "
                   "some are requests to you, leave them out with `ignore`, by host or path."});
  }
}

// Plain words go bare, as people write them.
std::string YamlScalar(const std::string& text) {
  const bool plain = std::all_of(text.begin(), text.end(), [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("_-./", {&c, 1});
  });
  return plain && !text.empty() && text != "-" && Fold(text) != "null" ? text : Quote(text);
}

}  // namespace

std::vector<Advice> Advise(const Survey& survey) {
  std::vector<Advice> all;
  AdviseOnUnreadLines(survey, all);
  AdviseOnCallers(survey, all);
  AdviseOnValues(survey, all);
  AdviseOnNames(survey, all);
  return all;
}

std::string AdvisedConfig(const std::vector<Advice>& advice) {
  using Entries = std::map<std::string, std::string>;
  std::map<std::string, std::map<std::string, Entries>> inputs;
  std::string renames;
  for (const Advice& one : advice) {
    for (const Setting& setting : one.settings) {
      for (const std::string& input : setting.inputs) {
        inputs[input][setting.option].emplace(setting.name, YamlScalar(setting.value));
      }
      if (!setting.inputs.empty()) continue;
      renames += fmt::format("  - {{match: {}, to: {}}}\n", YamlScalar(setting.name),
                             YamlScalar(setting.value));
    }
  }
  std::string yaml = inputs.empty() ? "" : "inputs:\n";
  for (const auto& [input, options] : inputs) {
    yaml += fmt::format("  - path: {}\n", YamlScalar(input));
    for (const auto& [option, entries] : options) {
      std::string map;
      for (const auto& [name, value] : entries) {
        map += fmt::format("{}{}: {}", map.empty() ? "" : ", ", name, value);
      }
      yaml += fmt::format("    {}: {}\n", option,
                          entries.contains("") ? entries.at("") : "{" + map + "}");
    }
  }
  return renames.empty() ? yaml : yaml + "rename:\n" + renames;
}

std::string Quote(std::string_view text) {
  return nlohmann::json(ValidUtf8(text)).dump(-1, ' ', true);
}

std::string Where(const Survey& survey, const Sighting& sighting) {
  return survey.files.size() == 1 ? fmt::format("line {}", sighting.line)
                                  : fmt::format("{}:{}", sighting.file, sighting.line);
}

}  // namespace throttlewatch
