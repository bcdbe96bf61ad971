// What a survey's logs lack, and the line to log or the setting that mends each gap. Pure.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "offline/check/survey.h"

namespace throttlewatch {

// `option: value`, or `option: {name: value}`, on each of `inputs`. With no inputs it is a rule of
// the top-level `rename`, from `name` to `value`.
struct Setting {
  std::set<std::string> inputs;
  std::string option;
  std::string name;
  std::string value;
};

struct Advice {
  std::string_view id;
  std::string message;
  std::string log_line;  // may be empty
  std::vector<Setting> settings;
};

// The worst comes first.
std::vector<Advice> Advise(const Survey& survey);

// All the settings as one YAML config. Empty if there are none.
std::string AdvisedConfig(const std::vector<Advice>& advice);

// A string of both JSON and YAML, in ASCII.
std::string Quote(std::string_view text);

// "api.log:7", or with only one file, "line 7".
std::string Where(const Survey& survey, const Sighting& sighting);

}  // namespace throttlewatch
