#include "decode/url_label.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/find_any.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

// What follows one of these in a path is a secret, however much it looks like a word.
constexpr auto kSecretParents = std::to_array<std::string_view>(
    {"token", "key", "apikey", "api-key", "api_key", "secret", "password", "access_token"});

constexpr bool JoinsWords(char c) {
  return c == '-' || c == '_' || c == '.' || c == ':' || c == '{' || c == '}' || c == '$' ||
         c == '*';
}

// Words are what an API's designer writes: reports, v1beta2, oauth2, postMessage, 4o.
bool IsWord(std::string_view word) {
  size_t digits = 0;
  size_t digit_runs = 0;
  size_t capitals = 0;
  size_t vowels = 0;
  bool hex = true;
  for (size_t i = 0; i < word.size(); ++i) {
    const char c = ToLower(word[i]);
    if (IsDigit(c)) {
      ++digits;
      if (i == 0 || !IsDigit(word[i - 1])) ++digit_runs;
    } else if (IsLower(c)) {
      if (i > 0 && IsUpper(word[i])) ++capitals;
      if (c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y') ++vowels;
      hex = hex && c <= 'f';
    } else {
      return false;
    }
  }
  if (digits > 2 || (digits > 0 && word.size() > 10) || (hex && word.size() >= 7)) return false;
  if (digit_runs > 1 && !word.starts_with('v')) return false;
  if (word.size() <= 5) return true;
  return word.size() <= (capitals > 0 ? 40 : 19) && capitals * 4 <= word.size() &&
         vowels * 8 > word.size() - digits;
}

bool IsSecretParent(std::string_view segment) {
  return std::any_of(kSecretParents.begin(), kSecretParents.end(), [&](std::string_view name) {
    return std::equal(name.begin(), name.end(), segment.begin(), segment.end(),
                      [](char a, char b) { return a == ToLower(b); });
  });
}

std::string_view BeforeQuery(std::string_view text) {
  return {text.begin(), std::find_if(text.begin(), text.end(),
                                     [](char c) { return c == '?' || c == '#' || c == ' '; })};
}

// A password may hold "/", "?" or "#". Then what seems to be the port is not a number.
bool HasOddPort(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  return colon != std::string_view::npos && !authority.ends_with(']') &&
         !std::all_of(authority.begin() + colon + 1, authority.end(), IsDigit);
}

// In "ann:1234/56@example.com" the password passes for a port. But a real host with a port is
// followed by a path, as in "api.example.com:8443/users/ann@example.com".
bool PortIsPartOfPassword(std::string_view authority, std::string_view url) {
  const size_t colon = authority.find(':');
  const size_t at = url.find('@');
  if (colon == std::string_view::npos || at == std::string_view::npos || url.starts_with('[')) {
    return false;
  }
  const std::string_view before = url.substr(authority.size(), at - authority.size());
  const std::string_view name = authority.substr(0, colon);
  const bool is_scope =
      before.ends_with('/') && !Contains(url.substr(at, url.find('/', at) - at), ".");
  if (is_scope || Contains(before, "=")) return false;
  const bool could_be_host = Contains(name, ".") || name == "localhost";
  return !could_be_host || std::count(before.begin(), before.end(), '/') <= 1;
}

// Some services put an account's token where a subdomain would be. Names that people choose have
// few digits, and break a long run of letters.
bool IsTokenInHost(std::string_view part) {
  constexpr size_t kShortestToken = 16;
  constexpr size_t kLongestWord = 27;
  constexpr size_t kUuidBytes = 36;
  if (part.size() < kShortestToken) return false;
  if (part.size() == kUuidBytes &&
      part.find_first_not_of("0123456789abcdefABCDEF-") == std::string_view::npos) {
    return true;
  }
  while (!part.empty()) {
    const char* end = std::find_if(part.begin(), part.end(), JoinsWords);
    const std::string_view run(part.begin(), end);
    const bool has_digits = std::count_if(run.begin(), run.end(), IsDigit) > 2;
    if (run.size() > kLongestWord || (run.size() >= kShortestToken && has_digits)) return true;
    part.remove_prefix(std::min(run.size() + 1, part.size()));
  }
  return false;
}

void AppendHost(std::string_view host, std::string& out) {
  for (size_t dot = host.find('.'); dot != std::string_view::npos; dot = host.find('.')) {
    const std::string_view part = TakeUntil(host, '.');
    out += IsTokenInHost(part) ? kIdPlaceholder : part;
    out += '.';
  }
  out += host;
}

// Whatever else stands where a host should, such as a token or an escaped URL, may be a secret.
bool CanBeHost(std::string_view host) {
  constexpr size_t kLongestShortName = 15;
  bool capitals = false;
  for (const char c : host) {
    capitals = capitals || IsUpper(c);
    const bool ascii = static_cast<unsigned char>(c) < 0x80;
    if (ascii && !IsLetter(c) && !IsDigit(c) && !JoinsWords(c) && c != '[' && c != ']')
      return false;
  }
  // "reports:batchGet" is a method; "user:s3cr3t" is not.
  if (HasOddPort(host) && IsIdSegment(host)) return false;
  while (capitals && !host.empty()) {
    const std::string_view part = TakeUntil(host, '.');
    if (part.size() > kLongestShortName && IsIdSegment(part)) return false;
  }
  return true;
}

}  // namespace

bool IsIdSegment(std::string_view segment) {
  constexpr size_t kLongestName = 48;
  if (segment.size() > kLongestName) return true;
  if (std::none_of(segment.begin(), segment.end(), IsLetter)) return !segment.empty();
  const char* start = segment.begin();
  while (true) {
    const char* end = std::find_if(start, segment.end(), JoinsWords);
    const std::string_view word(start, end);
    if (!IsWord(word)) return true;
    // 7.json is an id with a format.
    if (start == segment.begin() && end != segment.end() && *end == '.' && !word.empty() &&
        std::all_of(start, end, IsDigit)) {
      return true;
    }
    if (end == segment.end()) return false;
    start = end + 1;
  }
}

bool HasCredentials(std::string_view text) {
  const size_t at = text.find('@');
  return at != std::string_view::npos && text.find(':') < at;
}

bool LooksLikeUrl(std::string_view api) { return HasAnyOf<'/', '?'>(api) || HasCredentials(api); }

[[gnu::noinline]] UrlParts SplitUrl(std::string_view url) {
  url = Trim(url);
  const char* method_end = std::find_if_not(url.begin(), url.end(), IsLetter);
  if (method_end != url.end() && *method_end == ' ') url = Trim({method_end, url.end()});

  if (const size_t scheme = url.find("//");
      scheme != std::string_view::npos && scheme == url.find('/') &&
      (scheme == 0 || url[scheme - 1] == ':') && BeforeQuery(url).size() > scheme) {
    url.remove_prefix(scheme + 2);
  } else if (url.starts_with('/')) {
    return {{}, BeforeQuery(url)};
  }
  while (true) {
    const std::string_view authority = BeforeQuery(url.substr(0, url.find('/')));
    size_t at = authority.rfind('@');
    if (at == std::string_view::npos &&
        (HasOddPort(authority) || PortIsPartOfPassword(authority, url))) {
      at = url.find('@');
    }
    if (at == std::string_view::npos) return {authority, BeforeQuery(url.substr(authority.size()))};
    url.remove_prefix(at + 1);
  }
}

[[gnu::noinline]] std::string_view UrlLabel(const UrlParts& url, std::string& room) {
  room.clear();
  std::string_view host = url.host;
  if (host.ends_with(":443") || host.ends_with(":80")) host = host.substr(0, host.rfind(':'));
  // "users/12" has no host: its first segment is judged as the others are.
  const bool is_host = Contains(host, ".") || Contains(host, ":");
  const bool is_id = !CanBeHost(host) || (!is_host && host.size() > 15 && IsIdSegment(host));
  AppendHost(is_id ? kIdPlaceholder : host, room);
  if (is_host) std::transform(room.begin(), room.end(), room.begin(), ToLower);

  std::string_view path = url.path;
  if (!host.empty() && path == "/") return room;
  bool secret = false;
  while (!path.empty()) {
    const bool more = path.find('/') != std::string_view::npos;
    std::string_view segment = TakeUntil(path, '/');
    segment = segment.substr(0, segment.find(';'));
    room += (secret && !segment.empty()) || IsIdSegment(segment) ? kIdPlaceholder : segment;
    if (more) room += '/';
    secret = IsSecretParent(segment);
  }
  return room;
}

}  // namespace throttlewatch
