#include "config/odd_spaces.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "common/notice.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

struct OddSpace {
  std::string_view bytes;
  std::string_view name;
};

constexpr auto kOddSpaces = std::to_array<OddSpace>({
    {"\t", "a tab"},
    {"\u00A0", "a non-breaking space (U+00A0)"},
    {"\u202F", "a narrow non-breaking space (U+202F)"},
    {"\u2002", "an en space (U+2002)"},
    {"\u2003", "an em space (U+2003)"},
    {"\u200B", "a zero-width space (U+200B)"},
    {"\u3000", "an ideographic space (U+3000)"},
});

const OddSpace* OddSpaceAt(std::string_view text) {
  const auto* found =
      std::find_if(kOddSpaces.begin(), kOddSpaces.end(),
                   [text](const OddSpace& odd) { return text.starts_with(odd.bytes); });
  return found != kOddSpaces.end() ? found : nullptr;
}

// The first odd space at a position where YAML expects an ordinary one, or null. A tab is allowed
// anywhere but in the indentation.
const OddSpace* FindInStructure(std::string_view line) {
  bool in_indentation = true;
  bool expects_space = true;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const OddSpace* odd = quote == 0 && expects_space ? OddSpaceAt(line.substr(at)) : nullptr;
    if (odd != nullptr && (in_indentation || c != '\t')) return odd;
    if (quote != 0) {
      if (c == '\\' && quote == '"') ++at;
      if (c == quote) quote = 0;
    } else if (expects_space && c == '#') {
      break;
    } else if (expects_space && (c == '"' || c == '\'')) {
      quote = c;
    } else if (!IsBlank(c)) {
      expects_space = Contains(":,{[", {&c, 1}) || (c == '-' && in_indentation);
    }
    in_indentation = in_indentation && c == ' ';
  }
  return nullptr;
}

bool StartsBlockOfText(std::string_view line) {
  line = Trim(line);
  if (line.ends_with('-') || line.ends_with('+')) line.remove_suffix(1);
  return line.ends_with(" |") || line.ends_with(" >");
}

}  // namespace

void RejectOddSpaces(std::string_view text, const std::string& file) {
  std::optional<size_t> block_indent;  // of the line that began a block of text
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = TakeUntil(text, '\n');
    if (Trim(line).empty() || Trim(line).starts_with('#')) continue;
    const size_t indent = line.find_first_not_of(' ');
    if (block_indent && indent > *block_indent) continue;
    block_indent = StartsBlockOfText(line) ? std::optional(indent) : std::nullopt;
    if (const OddSpace* odd = FindInStructure(line)) {
      throw UserError(
          fmt::format("{}:{}: not valid YAML: this line has {}; replace it with ordinary spaces",
                      file, number, odd->name));
    }
  }
}

}  // namespace throttlewatch
