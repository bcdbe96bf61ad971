// The HTTP server's address, certificate and credentials, as configured. Plain data.
#pragma once

#include <string>

#include "http/address.h"

namespace throttlewatch {

struct WebAccess {
  std::string certificate_file;
  std::string key_file;
  // A client must present one of these: "USER:PASSWORD" or a token. If both are empty, the server
  // requires no authentication.
  std::string basic_credentials;
  std::string bearer_token;
};

struct WebOptions : WebAccess {
  Address address{"127.0.0.1", 19429};
};

}  // namespace throttlewatch
