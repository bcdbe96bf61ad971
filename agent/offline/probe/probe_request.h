// Turns what a user typed into one HTTP call. Any of it may be a credential, so a UserError from
// here names a place and never a value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/client.h"

namespace throttlewatch {

inline constexpr size_t kMaxProbeFileBytes = 8 << 20;

struct ProbeOptions {
  std::string url;
  std::string method;  // empty: GET, or POST with a body
  std::vector<std::string>
      headers;                      // "NAME: VALUE", or @FILE with one a line; @- is standard input
  std::optional<std::string> body;  // the text, or @FILE
  std::string timeout = "10s";
  std::string ca_file;
};

HttpCall MakeProbeCall(const ProbeOptions& options);

}  // namespace throttlewatch
