#include "common/text.h"

#include <fmt/format.h>
#include <utf8.h>

#include <iterator>

#include <cmath>

namespace throttlewatch {

std::string Fold(std::string_view name) {
  std::string folded;
  for (const char c : name) {
    if (!FoldsAway(c)) folded += ToLower(c);
  }
  return folded;
}

void AppendValidUtf8(std::string_view text, std::string& out) {
  utf8::unchecked::replace_invalid(text.begin(), text.end(), std::back_inserter(out));
}

std::string ValidUtf8(std::string_view text) {
  std::string valid;
  AppendValidUtf8(text, valid);
  return valid;
}

std::string Printable(std::string_view text) {
  const std::string valid = ValidUtf8(text);
  std::string printable;
  for (auto at = valid.begin(); at != valid.end();) {
    const auto start = at;
    const uint32_t code = utf8::unchecked::next(at);
    const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    // The line and paragraph separators, and the characters that change the direction of text.
    const bool layout = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (control || layout) {
      printable += fmt::format("\\u{:04x}", code);
    } else {
      printable.append(start, at);
    }
  }
  return printable;
}

size_t CountWords(std::string_view text) {
  size_t words = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!IsBlank(text[at]) && (at == 0 || IsBlank(text[at - 1]))) ++words;
  }
  return words;
}

bool MatchesPattern(std::string_view pattern, std::string_view text) {
  if (!Contains(pattern, "*")) return pattern == text;
  const std::string_view head = TakeUntil(pattern, '*');
  if (!text.starts_with(head)) return false;
  text.remove_prefix(head.size());
  while (Contains(pattern, "*")) {
    const std::string_view part = TakeUntil(pattern, '*');
    const size_t at = text.find(part);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return text.ends_with(pattern);
}

std::string FormatCount(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string Plural(uint64_t count, std::string_view noun, std::string_view nouns) {
  if (count == 1) return fmt::format("1 {}", noun);
  return nouns.empty() ? fmt::format("{} {}s", FormatCount(count), noun)
                       : fmt::format("{} {}", FormatCount(count), nouns);
}

std::string ListWords(std::span<const std::string> names, size_t most, size_t count) {
  count = std::max(count, names.size());
  const size_t listed = std::min(names.size(), most);
  std::string words;
  for (size_t i = 0; i < listed; ++i) {
    if (i > 0) words += i + 1 == count ? " and " : ", ";
    words += names[i];
  }
  return count > listed ? words + " and " + FormatCount(count - listed) + " more" : words;
}

std::string FormatPercent(double ratio, double threshold) {
  if (ratio == 0) return "0%";
  constexpr int kMostDecimals = 6;
  const double percent = ratio * 100;
  for (int decimals = std::abs(percent) < 1 ? 2 : 1;; ++decimals) {
    const double scale = std::pow(10, decimals);
    const double rounded = std::round(percent * scale);
    const bool misleads =
        rounded == 0 || (ratio > threshold && rounded <= threshold * 100 * scale + 1e-9);
    if (!misleads || decimals == kMostDecimals) return fmt::format("{:.{}f}%", percent, decimals);
  }
}

}  // namespace throttlewatch
