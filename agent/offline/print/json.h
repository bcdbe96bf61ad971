// The parts that the JSON output of all the commands shares. An unknown number is null.
#pragma once

#include <nlohmann/json.hpp>

#include "count/snapshot.h"

namespace throttlewatch {

using Json = nlohmann::ordered_json;

// A whole number is written without a fraction.
Json JsonNumber(double value);
Json JsonTime(Time time);

// `service`, the name under `name_key`, and `labels`.
Json JsonRow(const Row& row, std::string_view name_key = "api");

// Both write only ASCII, so that a label cannot send escape codes to a terminal. JsonText indents,
// and ends with a newline.
std::string JsonText(const Json& json);
std::string JsonLine(const Json& json);

}  // namespace throttlewatch
