// Parses the numbers in logs, and defines how an unknown amount is represented. Pure functions.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "common/text.h"

namespace throttlewatch {

// An amount that was not observed. It is NaN, so every ordering comparison with it is false. Code
// relies on that: `x <= limit` also checks that x is known, and `!(x > limit)` lets it be unknown.
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

inline bool Known(double value) { return !std::isnan(value); }

// Converts a count to a double.
template <typename Count>
double Real(Count count) {
  return static_cast<double>(count);
}

// `some` divided by `all`, or kUnknown if there is nothing to divide by.
inline double Quotient(double some, double all) { return all > 0 ? some / all : kUnknown; }

// Parses all of `text`, apart from surrounding blanks, as a finite number. Otherwise kUnknown.
double ParseAnyNumber(std::string_view text);

// Gives the same result as ParseAnyNumber, in a third of the time for plain decimals such as
// "12.5". An integer of up to 15 digits and its power of ten are both exact in a double, so
// dividing one by the other rounds exactly as from_chars would.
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

// Parses a count, size or duration. Returns kUnknown if `text` is negative or is not a number.
inline double ParseAmount(std::string_view text) {
  const double value = ParseReal(text);
  return value >= 0 ? value : kUnknown;
}

}  // namespace throttlewatch
