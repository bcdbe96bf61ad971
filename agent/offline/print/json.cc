#include "offline/print/json.h"

namespace throttlewatch {

Json JsonNumber(double value) {
  constexpr double kLargestExactInteger = 9e15;  // a double has every integer up to about 2^53
  if (!std::isfinite(value)) return nullptr;
  if (std::abs(value) < kLargestExactInteger && value == std::floor(value))
    return static_cast<int64_t>(value);
  return value;
}

Json JsonTime(Time time) { return time == kNoTime ? Json() : Json(FormatTime(time)); }

Json JsonRow(const Row& row, std::string_view name_key) {
  Json json;
  json["service"] = row.service.empty() ? Json() : Json(row.service);
  json[std::string(name_key)] = row.name;
  Json& labels = json["labels"] = Json::object();
  for (const auto& [label, value] : row.labels) labels[label] = value;
  return json;
}

std::string JsonText(const Json& json) {
  constexpr int kIndent = 2;
  return json.dump(kIndent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

std::string JsonLine(const Json& json) {
  constexpr int kNoIndent = -1;
  return json.dump(kNoIndent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace throttlewatch
