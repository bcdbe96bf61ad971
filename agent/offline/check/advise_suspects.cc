// Reports lines that may be refusals but are not counted as such, each kind with a format to start
// from. The format stays out of the config, because only the user knows what the lines mean.
#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"
#include "offline/check/advisers.h"
#include "offline/check/line_keys.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostSuspectsShown = 3;
constexpr size_t kSuccessesToSearch = 500;
// A longer number may be an id or a secret.
constexpr size_t kLongestErrorCode = 6;

bool IsErrorCode(const LineKey& key) {
  const bool is_named_so = key.name == "errcode" || key.name == "errorcode" ||
                           key.name == "errno" || Fold(key.path).ends_with("errorcode");
  return is_named_so && !key.value.empty() && key.value.size() <= kLongestErrorCode &&
         std::all_of(key.value.begin(), key.value.end(), IsDigit) && ParseAmount(key.value) > 0;
}

// Some providers answer 200 to everything, and refuse with a code of their own in the body.
std::vector<Suspect> FindErrorCodesOnSuccesses(const Survey& survey, const TrialResult& sample) {
  std::vector<Suspect> codes;
  size_t searched = 0;
  for (const auto& [place, attempt] : sample.attempts) {
    if (attempt.refused || attempt.status >= kFirstErrorStatus) continue;
    const std::string_view line = survey.samples[place.log].Find(place.line);
    if (!Contains(line, "\"err") && !Contains(line, "\"Err")) continue;
    if (++searched > kSuccessesToSearch) break;
    for (const LineKey& key : ListKeys(line)) {
      if (!IsErrorCode(key) || ParseAmount(key.value) == attempt.status) continue;
      const FormatDraft draft{.key = key.path, .value = key.value};
      auto known =
          std::find_if(codes.begin(), codes.end(), [&](auto& c) { return c.draft == draft; });
      if (known == codes.end()) known = codes.insert(known, {draft, place.log, place.line});
      ++known->count;
    }
  }
  std::sort(codes.begin(), codes.end(), [](const Suspect& a, const Suspect& b) {
    return std::tie(b.count, a.log, a.line) < std::tie(a.count, b.log, b.line);
  });
  codes.resize(std::min(codes.size(), kMostSuspectsShown));
  return codes;
}

// No two of the user's formats may have the same name.
std::string UnusedName(const Survey& survey, int& last_number) {
  const auto is_taken = [&](const std::string& name) {
    return std::any_of(survey.logs.begin(), survey.logs.end(), [&](const LogToRead& log) {
      if (log.options.formats == nullptr) return false;
      const auto& formats = log.options.formats->formats();
      return std::any_of(formats.begin(), formats.end(), [&](auto& f) { return f.name == name; });
    });
  };
  while (true) {
    std::string name = fmt::format("my-format-{}", ++last_number);
    if (!is_taken(name)) return name;
  }
}

bool IsRefusalAt(const TrialResult& result, const SamplePlace& place) {
  const auto found = result.attempts.find(place);
  return found != result.attempts.end() && found->second.refused;
}

// The YAML of a format that turns the suspect's first line into a refusal and changes no success
// that it should not. Empty if the trial shows none.
std::string TriedFormat(const Suspect& suspect, const std::string& name, const Trials& trials) {
  std::vector<FormatDraft> drafts = {suspect.draft};
  // A pattern is tried on a line's message by default, even inside a container's log.
  if (!suspect.draft.match.empty() && !suspect.draft.key.empty()) {
    drafts.push_back(suspect.draft);
    drafts.front().key.clear();
  }
  const TrialResult& before = trials.current();
  for (const FormatDraft& draft : drafts) {
    const TrialResult after = trials.WithFormat(ToFormat(draft, name));
    const bool keeps_successes =
        draft.match.empty() ? after.requests >= before.requests
                            : after.requests + before.refusals >= before.requests + after.refusals;
    if (IsRefusalAt(after, {suspect.log, suspect.line}) && after.refusals > before.refusals &&
        keeps_successes) {
      return ToYaml(draft, name);
    }
  }
  return {};
}

}  // namespace

void AdviseOnSuspects(const Survey& survey, const Trials& trials,
                      std::vector<CheckFinding>& findings) {
  int last_number = 0;
  size_t shown = 0;
  for (const Suspect& suspect : survey.suspects) {
    const SamplePlace place{suspect.log, suspect.line};
    // A setting that was accepted earlier may have made the line count.
    if (IsRefusalAt(trials.current(), place)) continue;
    if (++shown > kMostSuspectsShown) break;
    const std::string format = TriedFormat(suspect, UnusedName(survey, last_number), trials);
    const bool is_one = suspect.count == 1;
    findings.push_back(
        {.id = "possible_refusals",
         .message =
             fmt::format("{}{} uncounted {} ({}{}:{}). If a provider did refuse a call there, {}",
                         suspect.count_is_partial ? "At least " : "", FormatCount(suspect.count),
                         is_one ? "line looks like a refusal" : "lines look like refusals",
                         is_one ? "" : "first at ", survey.files[suspect.log], suspect.line,
                         format.empty() ? "describe the line under `formats` in your config."
                                        : "add this to your config, and adjust it as needed:"),
         .format = format});
  }
  for (const Suspect& code : FindErrorCodesOnSuccesses(survey, trials.current())) {
    const std::string format = TriedFormat(code, UnusedName(survey, last_number), trials);
    if (format.empty()) continue;
    findings.push_back(
        {.id = "possible_refusals",
         .message = fmt::format("Lines that count as successes have the error code {} in {} (first "
                                "at {}:{}). If that is the provider's code for a rate limit, add "
                                "this to your config:",
                                code.draft.value, Quote(code.draft.key), survey.files[code.log],
                                code.line),
         .format = format});
  }
}

}  // namespace throttlewatch
