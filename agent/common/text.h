// String helpers: splitting and comparing text from logs, making it safe to show, and formatting
// counts for messages. Pure functions.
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

// Returns the part of `text` before the first `separator`, and advances `text` past that separator.
// With ',' and "a,b,c" it returns "a" and leaves "b,c". With no separator it takes all of `text`.
constexpr std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

constexpr bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The offset of the view `part` within `whole`, by address. If `part` begins outside `whole`, the
// result is at least whole.size(), so one comparison tells whether it is inside.
inline size_t OffsetIn(std::string_view whole, std::string_view part) {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
}

// Whether a line looks like UTF-16: it starts with that byte order mark, or its second and fourth
// bytes are zero, as they are for ASCII characters.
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

// Keys and header names are compared in "folded" form: in lower case, and without the separators
// that FoldsAway lists. "Retry-After", "retry_after" and "retryAfter" all fold to "retryafter".
constexpr bool FoldsAway(char c) {
  return c == '_' || c == '-' || c == '.' || c == '@' || c == ' ';
}
std::string Fold(std::string_view name);

// Appends `text` with U+FFFD in place of each invalid sequence.
void AppendValidUtf8(std::string_view text, std::string& out);
std::string ValidUtf8(std::string_view text);

// Returns `text` as valid UTF-8, with control and bidirectional characters escaped (a newline
// becomes \u000a), so that it cannot control a terminal or forge a line of output.
std::string Printable(std::string_view text);

// How many runs of characters there are between blanks.
size_t CountWords(std::string_view text);

// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
bool MatchesPattern(std::string_view pattern, std::string_view text);

// "1,234,567".
std::string FormatCount(uint64_t count);

// "1 line", "1,200 lines". Give `nouns` if the plural is not made by adding an s.
std::string Plural(uint64_t count, std::string_view noun, std::string_view nouns = {});

// Joins names as "a, b and c". If there are more than `most`, the rest are counted:
// "a, b and 2 more". Pass the total as `count` if `names` holds only some of them.
std::string ListWords(std::span<const std::string> names, size_t most, size_t count = 0);

// Formats a ratio as a percentage, such as "4.2%". It adds decimals, up to six, where rounding
// would make the ratio look like 0, or would hide that it is above `threshold`.
std::string FormatPercent(double ratio, double threshold = 1);

}  // namespace throttlewatch
