// Turns a URL into a label that is bounded and holds no credential. Pure functions.
#pragma once

#include <string>
#include <string_view>

namespace throttlewatch {

inline constexpr std::string_view kIdPlaceholder = ":id";

struct UrlParts {
  std::string_view host;  // with its port, without user info; empty for a relative URL
  std::string_view path;  // without query or fragment
};

// Whether an `api` is a URL or a path, and not a plain name.
bool LooksLikeUrl(std::string_view api);

// Whether it has the shape "user:password@host".
bool HasCredentials(std::string_view text);

// Takes URLs as logs have them, which a strict parser would refuse: with no scheme, with unescaped
// characters, or inside a request line such as "GET /v1/x HTTP/1.1".
UrlParts SplitUrl(std::string_view url);

// Whether one segment of a path is an id, hash or token, and not a name.
bool IsIdSegment(std::string_view segment);

// Host and path, with kIdPlaceholder for each segment that is an id, hash or token. The result lies
// in `room`.
std::string_view UrlLabel(const UrlParts& url, std::string& room);

}  // namespace throttlewatch
