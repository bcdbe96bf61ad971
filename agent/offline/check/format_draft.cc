#include "offline/check/format_draft.h"

#include <fmt/format.h>

#include "offline/check/setting.h"

namespace throttlewatch {

LogFormat ToFormat(const FormatDraft& draft, const std::string& name) {
  LogFormat format{.name = name};
  if (!draft.has_status) format.set[Field::kEvent] = "rate_limit_hit";
  if (draft.match.empty()) {
    format.when[draft.key] = draft.value;
    return format;
  }
  format.match_in = draft.key;
  format.match.emplace(draft.match, FieldPattern::Author::kUser);
  for (const auto& [number, group] : format.match->NamedGroups()) {
    format.groups.emplace_back(number, group == "url" ? Field::kUrl : Field::kStatus);
  }
  return format;
}

std::string ToYaml(const FormatDraft& draft, const std::string& name) {
  std::string yaml = fmt::format("formats:\n  - name: {}\n", name);
  if (draft.match.empty()) {
    yaml += fmt::format("    when: {{{}: '{}'}}\n", YamlScalar(draft.key), draft.value);
  } else {
    if (!draft.key.empty()) yaml += fmt::format("    in: {}\n", YamlScalar(draft.key));
    yaml += "    match: '";
    for (const char c : draft.match) yaml.append(c == '\'' ? 2 : 1, c);
    yaml += "'\n";
  }
  return draft.has_status ? yaml : yaml + "    set: {event: rate_limit_hit}\n";
}

}  // namespace throttlewatch
