#include "common/number.h"

#include <charconv>

namespace throttlewatch {

double ParseAnyNumber(std::string_view text) {
  text = Trim(text);
  // Values with a unit, such as "31ms", are common here, so they are rejected before parsing.
  if (text.empty() || IsLetter(text.back())) return kUnknown;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && std::isfinite(value) ? value : kUnknown;
}

}  // namespace throttlewatch
