// The http and https URLs that requests are sent to, and which proxy serves each. Pure functions,
// but for reading the environment.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/address.h"

namespace throttlewatch {

struct Url {
  // Host, and port if it is not the scheme's.
  std::string Authority() const;

  bool secure = false;
  Address address;
  std::string credentials;  // "USER:PASSWORD", decoded, if it has any
  std::string target;       // path and query; never empty

  bool operator==(const Url&) const = default;
};

// Throws UserError, whose text never repeats the URL: it may be a credential.
Url ParseUrl(std::string_view text);

std::string PercentEncode(std::string_view text);

// From https_proxy, http_proxy, all_proxy and no_proxy, in either case. Throws UserError.
std::optional<Url> ProxyFor(const Url& url);

}  // namespace throttlewatch
