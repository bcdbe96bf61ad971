// Numbers as logs write them, quoted or not. Pure functions.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "common/text.h"

namespace throttlewatch {

// An amount that was not observed. Every ordering comparison with it is false.
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

inline bool Known(double value) { return !std::isnan(value); }

// A count as a real number, for arithmetic.
template <typename Count>
double Real(Count count) {
  return static_cast<double>(count);
}

// `some` divided by `all`, or kUnknown if there is nothing to divide by.
inline double Quotient(double some, double all) { return all > 0 ? some / all : kUnknown; }

// The whole of `text` as a finite number, or kUnknown.
double ParseAnyNumber(std::string_view text);

// The same, in a third of the time. Up to 15 digits and a power of ten are both exact in a double,
// so one division rounds as the library would.
[[gnu::always_inline]] inline double ParseReal(std::string_view text) {
  constexpr size_t kExactDigits = 15;
  if (text.empty() || text.size() > kExactDigits || !IsDigit(text.front()))
    return ParseAnyNumber(text);
  int64_t digits = 0;
  const char* at = text.begin();
  for (; at != text.end() && IsDigit(*at); ++at) digits = digits * 10 + (*at - '0');
  if (at == text.end()) return static_cast<double>(digits);
  if (*at != '.') return ParseAnyNumber(text);
  int64_t scale = 1;
  for (++at; at != text.end() && IsDigit(*at); ++at, scale *= 10)
    digits = digits * 10 + (*at - '0');
  return at == text.end() ? static_cast<double>(digits) / static_cast<double>(scale)
                          : ParseAnyNumber(text);
}

inline std::optional<double> ParseNumber(std::string_view text) {
  const double value = ParseReal(text);
  return Known(value) ? std::optional(value) : std::nullopt;
}

// A count, size or span: kUnknown unless it is a number and not negative.
inline double ParseAmount(std::string_view text) {
  const double value = ParseReal(text);
  return value >= 0 ? value : kUnknown;
}

}  // namespace throttlewatch
