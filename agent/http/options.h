// How the HTTP server is reached and guarded. Plain data.
#pragma once

#include <string>

#include "http/address.h"

namespace throttlewatch {

struct WebAccess {
  std::string certificate_file;
  std::string key_file;
  // What a client must present: "USER:PASSWORD", a token, or with both empty, nothing.
  std::string basic_credentials;
  std::string bearer_token;
};

struct WebOptions : WebAccess {
  Address address{"127.0.0.1", 19429};
};

}  // namespace throttlewatch
