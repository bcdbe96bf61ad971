// Who is told of the agent's own alerts. Plain data.
#pragma once

#include <string>
#include <vector>

#include "alert/options.h"
#include "http/url.h"

namespace throttlewatch {

struct ReceiverOptions {
  std::string type;
  std::string name;  // for logs and metrics, in place of the URL
  Url url;
  std::string secret;  // signs each message
  std::string bearer_token;
  std::string ca_file;
  Duration timeout = std::chrono::seconds(10);

  bool operator==(const ReceiverOptions&) const = default;
};

// The whole `alerts` section of the config.
struct NotifyOptions : AlertOptions {
  std::string host;
  std::string external_url;  // of the status page
  std::vector<ReceiverOptions> receivers;
};

}  // namespace throttlewatch
