#include "offline/check/setting.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/text.h"
#include "common/time.h"
#include "offline/print/json.h"

namespace throttlewatch {
namespace {

constexpr auto kOptionNames =
    std::to_array<std::string_view>({"fields", "service", "units", "rename"});

std::string InputYaml(const std::string& input, const std::vector<Setting>& settings) {
  std::map<Setting::Option, std::string> options;
  for (const Setting& setting : settings) {
    if (!setting.inputs.contains(input)) continue;
    std::string& entries = options[setting.option];
    if (!entries.empty()) entries += ", ";
    if (!setting.name.empty()) entries += setting.name + ": ";
    entries += YamlScalar(setting.value);
  }
  // Every path is absolute, or is standard input's.
  const bool is_journal = input.starts_with("journal");
  std::string yaml =
      is_journal ? "  - journal: {}\n" : fmt::format("  - path: {}\n", YamlScalar(input));
  for (const auto& [option, entries] : options) {
    yaml += fmt::format("    {}: {}\n", kOptionNames[static_cast<size_t>(option)],
                        option == Setting::Option::kService ? entries : "{" + entries + "}");
  }
  return yaml;
}

}  // namespace

void ApplySetting(const Setting& setting, const std::string& input, DecodeOptions& options) {
  if (setting.option != Setting::Option::kRename && !setting.inputs.contains(input)) return;
  switch (setting.option) {
    case Setting::Option::kFields:
      options.fields[setting.name] = setting.value;
      break;
    case Setting::Option::kService:
      options.service = setting.value;
      break;
    case Setting::Option::kUnits:
      options.units[setting.name] = UnitSeconds(setting.value).value_or(0);
      break;
    case Setting::Option::kRename:
      options.rename.push_back({setting.name, setting.value});
      break;
  }
}

std::string SettingsYaml(const std::vector<Setting>& settings,
                         const std::set<std::string>& other_inputs) {
  std::set<std::string> inputs;
  std::string renames;
  for (const Setting& setting : settings) {
    inputs.insert(setting.inputs.begin(), setting.inputs.end());
    if (setting.option != Setting::Option::kRename) continue;
    renames += fmt::format("  - {{match: {}, to: {}}}\n", YamlScalar(setting.name),
                           YamlScalar(setting.value));
  }
  std::string yaml;
  if (!inputs.empty()) {
    inputs.insert(other_inputs.begin(), other_inputs.end());
    yaml = "inputs:\n";
  }
  for (const std::string& input : inputs) yaml += InputYaml(input, settings);
  return renames.empty() ? yaml : yaml + "rename:\n" + renames;
}

std::string Quote(std::string_view text) { return JsonLine(ValidUtf8(text)); }

std::string YamlScalar(const std::string& text) {
  const bool plain = std::all_of(text.begin(), text.end(), [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("_-./", {&c, 1});
  });
  return plain && !text.empty() && text != "-" && Fold(text) != "null" ? text : Quote(text);
}

}  // namespace throttlewatch
