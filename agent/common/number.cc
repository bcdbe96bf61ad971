#include "common/number.h"

#include <charconv>

namespace throttlewatch {

double ParseAnyNumber(std::string_view text) {
  text = Trim(text);
  // Many texts that come here have a unit, as "31ms" has.
  if (text.empty() || IsLetter(text.back())) return kUnknown;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && std::isfinite(value) ? value : kUnknown;
}

}  // namespace throttlewatch
