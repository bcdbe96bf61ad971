// Text from logs: taking it apart, and making it fit for a label or a terminal. Pure functions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace throttlewatch {

// Unlike <cctype>, these ignore the locale and take any byte.
constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool IsLetter(char c) { return IsUpper(c) || IsLower(c); }
constexpr char ToLower(char c) { return IsUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
// Space, or any control character.
constexpr bool IsBlank(char c) { return static_cast<unsigned char>(c) <= ' '; }

constexpr std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  return text;
}

// How many blank characters `line` begins with.
constexpr size_t Indent(std::string_view line) {
  size_t size = 0;
  while (size < line.size() && IsBlank(line[size])) ++size;
  return size;
}

// Removes and returns what comes before the first `separator`, which it removes too.
constexpr std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

constexpr bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Where `part` begins in `whole`. If it lies elsewhere in memory, the result is past the end.
inline size_t OffsetIn(std::string_view whole, std::string_view part) {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
}

// Whether a line of a file is UTF-16, by its byte order mark or by its zeros.
constexpr bool IsUtf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         (text.size() >= 4 && text[1] == '\0' && text[3] == '\0');
}

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Cuts valid UTF-8 to at most `max_bytes`, on a character boundary.
constexpr std::string_view CutUtf8(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (static_cast<unsigned char>(text[max_bytes]) & 0xC0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

// Names are compared without regard to case or to these characters.
constexpr bool FoldsAway(char c) {
  return c == '_' || c == '-' || c == '.' || c == '@' || c == ' ';
}
std::string Fold(std::string_view name);

// Appends `text` with U+FFFD in place of each invalid sequence.
void AppendValidUtf8(std::string_view text, std::string& out);
std::string ValidUtf8(std::string_view text);

// Valid UTF-8 with control and direction characters spelt out, so that it cannot drive a terminal
// or forge a line.
std::string Printable(std::string_view text);

// How many runs of characters there are between blanks.
size_t CountWords(std::string_view text);

// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
bool MatchesPattern(std::string_view pattern, std::string_view text);

// "1,234,567".
std::string FormatCount(uint64_t count);

// "1 line", "1,200 lines". Give `nouns` if the plural is not made by adding an s.
std::string Plural(uint64_t count, std::string_view noun, std::string_view nouns = {});

// "a, b and c", or past `most` names, "a, b and 2 more". `count` includes any that `names` lacks.
std::string ListWords(std::span<const std::string> names, size_t most, size_t count = 0);

// A ratio as "4.2%".
// It has enough digits to differ from 0, and from a threshold that it is above.
std::string FormatPercent(double ratio, double threshold = 1);

}  // namespace throttlewatch
