// Turns a URL into a label that is bounded and holds no credential. Pure functions.
#pragma once

#include <string>
#include <string_view>

namespace throttlewatch {

inline constexpr std::string_view kIdPlaceholder = ":id";

struct UrlParts {
  // "users/12" has no host, though its first segment is in `host`.
  bool HasHost() const;

  std::string_view host;  // with its port, without user info; empty for a path that begins with "/"
  std::string_view path;  // without query or fragment
  bool is_absolute = false;  // so `host` is a host, even if it has no dot
};

// Whether an `api` is a URL or a path. "Orders / Create Order" and "shop.Orders/Create" are names.
bool LooksLikeUrl(std::string_view api);

// Whether it has the shape "user:password@host".
bool HasCredentials(std::string_view text);

// Takes URLs as logs have them, which a strict parser would refuse: with no scheme, with unescaped
// characters, or inside a request line such as "GET /v1/x HTTP/1.1".
UrlParts SplitUrl(std::string_view url);

// Whether one segment of a path is an id, hash or token, and not a name.
bool IsIdSegment(std::string_view segment);

// Whether a name has a run of letters and digits that no person would choose.
bool HasToken(std::string_view name);

// Host and path, with kIdPlaceholder for each segment that is an id, a token or a customer's name.
// The result lies in `room`.
std::string_view UrlLabel(const UrlParts& url, std::string& room);

// The host alone, as UrlLabel shows it. Empty if there is none that may be shown.
std::string_view HostLabel(const UrlParts& url, std::string& room);

}  // namespace throttlewatch
