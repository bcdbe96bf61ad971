// A server's TLS settings, and the credentials that it requires of clients. It may be built on any
// thread and then handed to the server.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "http/options.h"

namespace throttlewatch {

class TlsContext;

struct WebGuard {
  // Reads the certificate and its key. Throws UserError if they cannot be used.
  explicit WebGuard(const WebAccess& options);

  // Whether a request with this Authorization header is allowed. If no credentials are configured,
  // every request is.
  bool Allows(std::string_view authorization) const;

  std::shared_ptr<TlsContext> tls;  // null for plain HTTP
  std::string basic;                // "USER:PASSWORD" in Base64, or empty
  std::string bearer;               // the token, or empty
};

}  // namespace throttlewatch
