#include "decode/envelope.h"

#include <algorithm>
#include <array>

#include "common/text.h"

namespace throttlewatch {
namespace {

bool StartsWithIsoDate(std::string_view text) {
  return text.size() >= 19 && IsDigit(text[0]) && text[4] == '-' && text[7] == '-';
}

// "Jan  2 05:49:19". It has neither year nor zone, so it gives the line no time.
bool StartsWithSyslogDate(std::string_view text) {
  return text.size() > 16 && text[3] == ' ' && text[6] == ' ' && text[9] == ':' && text[12] == ':';
}

void SetService(std::string_view name, Envelope& envelope) {
  const bool plain = std::all_of(name.begin(), name.end(), [](char c) {
    return IsLetter(c) || IsDigit(c) || c == '-' || c == '_' || c == '.' || c == '/' || c == '@';
  });
  if (plain && !name.empty() && name != "-") envelope.service = name;
}

// Structured data may hold braces and escaped brackets inside its quotes.
std::string_view SkipStructuredData(std::string_view text) {
  size_t at = 0;
  while (at < text.size() && text[at] == '[') {
    bool quoted = false;
    for (++at; at < text.size() && (quoted || text[at] != ']'); ++at) {
      if (text[at] == '\\') {
        ++at;
      } else if (text[at] == '"') {
        quoted = !quoted;
      }
    }
    ++at;
  }
  return text.substr(std::min(at, text.size()));
}

// "TIME HOST APP PID MSGID DATA"
std::string_view ReadRfc5424(std::string_view text, Envelope& envelope) {
  envelope.time = TakeUntil(text, ' ');
  TakeUntil(text, ' ');
  SetService(TakeUntil(text, ' '), envelope);
  TakeUntil(text, ' ');
  TakeUntil(text, ' ');
  return SkipStructuredData(text);
}

bool IsLevel(std::string_view word) {
  static constexpr auto kLevels = std::to_array<std::string_view>(
      {"trace", "debug", "info", "notice", "warn", "warning", "error", "critical", "fatal"});
  if (word.starts_with('[')) word.remove_prefix(1);
  while (word.ends_with(':') || word.ends_with(']')) word.remove_suffix(1);
  return std::any_of(kLevels.begin(), kLevels.end(), [word](std::string_view level) {
    return std::equal(level.begin(), level.end(), word.begin(), word.end(),
                      [](char a, char b) { return a == ToLower(b); });
  });
}

// "HOST TAG[PID]:", where a local sender leaves the host out.
std::string_view ReadTag(std::string_view text, bool host_is_optional, Envelope& envelope) {
  std::string_view rest = text;
  for (int position = 0; position < 2 && !rest.starts_with('{'); ++position) {
    const std::string_view word = TakeUntil(rest, ' ');
    // "INFO done:" is a program's own prose, which differs between its successes and refusals.
    if (IsLevel(word)) break;
    if (!word.ends_with(':')) continue;
    if (position == 0 && !host_is_optional) break;
    SetService(word.substr(0, std::min(word.find('['), word.size() - 1)), envelope);
    return rest;
  }
  return text;
}

// "[TIME] CHANNEL.LEVEL:"
std::string_view ReadMonolog(std::string_view text, Envelope& envelope) {
  text.remove_prefix(1);
  envelope.time = TakeUntil(text, ']');
  std::string_view rest = Trim(text);
  const std::string_view word = TakeUntil(rest, ' ');
  if (!word.ends_with(':') || !Contains(word, ".")) return text;
  SetService(word.substr(0, word.rfind('.')), envelope);
  return rest;
}

std::string_view ReadHeader(std::string_view line, Envelope& envelope) {
  const bool has_priority = line.starts_with('<') && line.substr(0, 5).find('>') < 5;
  if (has_priority) {
    TakeUntil(line, '>');
    if (line.starts_with("1 ")) return ReadRfc5424(line.substr(2), envelope);
  }
  if (StartsWithSyslogDate(line)) return ReadTag(line.substr(16), true, envelope);
  if (StartsWithIsoDate(line)) {
    envelope.time = line.substr(0, line.find_first_of(" \t", 11));
    return ReadTag(Trim(line.substr(envelope.time.size())), false, envelope);
  }
  if (line.starts_with('[') && StartsWithIsoDate(line.substr(1)))
    return ReadMonolog(line, envelope);
  return has_priority ? ReadTag(line, true, envelope) : line;
}

}  // namespace

std::optional<ContainerPart> ParseCri(std::string_view line, Envelope& envelope) {
  if (!StartsWithIsoDate(line)) return std::nullopt;
  const std::string_view time = TakeUntil(line, ' ');
  const std::string_view stream = TakeUntil(line, ' ');
  if (stream != "stdout" && stream != "stderr") return std::nullopt;
  const std::string_view flags = TakeUntil(line, ' ');
  if (!flags.starts_with('F') && !flags.starts_with('P')) return std::nullopt;
  envelope.time = time;
  return ContainerPart{line, stream == "stderr", flags.starts_with('F')};
}

Prefixed ParsePrefix(std::string_view line, Envelope& envelope) {
  line = ReadHeader(line, envelope);
  // A brace that opens no key, as in "GET /users/{id}", is only text.
  size_t brace = line.find('{');
  while (brace != std::string_view::npos && !Trim(line.substr(brace + 1, 8)).starts_with('"')) {
    brace = line.find('{', brace + 1);
  }
  brace = std::min(brace, line.size());
  return {Trim(line.substr(0, brace)), line.substr(brace)};
}

}  // namespace throttlewatch
