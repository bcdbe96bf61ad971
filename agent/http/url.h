// Parses http and https URLs, and chooses the proxy for one. The functions are pure, except that
// ProxyFor reads the environment.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/address.h"

namespace throttlewatch {

struct Url {
  // Returns HOST:PORT, or only HOST if the port is the scheme's default.
  std::string Authority() const;

  bool secure = false;
  Address address;
  std::string credentials;  // "USER:PASSWORD", decoded, if it has any
  std::string target;       // path and query; never empty

  bool operator==(const Url&) const = default;
};

// Throws UserError, whose message never quotes the URL, because a URL may contain a credential.
Url ParseUrl(std::string_view text);

std::string PercentEncode(std::string_view text);

// Returns the proxy for `url`, if any, according to https_proxy, http_proxy, all_proxy and no_proxy
// in lower or upper case. Throws UserError if the proxy is not a valid http:// URL.
std::optional<Url> ProxyFor(const Url& url);

}  // namespace throttlewatch
