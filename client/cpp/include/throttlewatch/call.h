// A call that the user supplies, its response, and what that says about rate limits. Plain data.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "throttlewatch/clock.h"

namespace throttlewatch::client {

struct Response {
  int status = 0;  // 0: no answer came, and `body` may say why
  std::vector<std::pair<std::string, std::string>> headers{};
  std::string body{};
};

struct Call {
  std::string api;  // a metric's label, so it should hold no ids

  // Makes one attempt, and must have a timeout of its own. An exception counts as no answer.
  std::function<Response(const Call&)> send;

  // A call is repeated only if it changes nothing, or has a key, which `send` must pass on.
  bool read_only = false;
  std::string idempotency_key{};

  std::string request_id{};  // made up if empty
  size_t batch_size = 0;     // how many items it carries, if it is a batch
};

struct Limits {
  bool refused = false;  // for a rate limit, by its status, headers or error code
  std::optional<Duration> retry_after{};

  // Of several quotas, the one with least remaining.
  std::string dimension{};
  std::optional<double> limit{};
  std::optional<double> remaining{};
  std::optional<Duration> reset{};
};

// Knows every spelling that the agent does. A date is measured from the response's own Date
// header, or else from `date`.
Limits ReadLimits(const Response& response, Time date);

}  // namespace throttlewatch::client
