// A call that the application supplies, its response, and what the response says about rate limits.
// Plain data.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "throttlewatch/clock.h"

namespace throttlewatch::client {

struct Response {
  int status = 0;  // 0 if no response came; `body` may then say why
  std::vector<std::pair<std::string, std::string>> headers{};
  std::string body{};
};

struct Call {
  std::string api;  // becomes a metric label, so it should not contain ids

  // Makes one attempt, and must have a timeout of its own. An exception counts as status 0.
  std::function<Response(const Call&)> send;

  // A call is retried only if it is read-only or has an idempotency key. `send` must pass the key
  // to the provider.
  bool read_only = false;
  std::string idempotency_key{};

  std::string request_id{};  // generated if empty
  size_t batch_size = 0;     // how many items it carries, if it is a batch
};

struct Limits {
  bool refused = false;  // whether the status, headers or error code show a rate-limit refusal
  std::optional<Duration> retry_after{};

  // If the response reports several quotas, these describe the one with the least remaining.
  std::string dimension{};
  std::optional<double> limit{};
  std::optional<double> remaining{};
  std::optional<Duration> reset{};
};

// Reads the same rate-limit headers as the agent. A header that gives a time of day is converted to
// a duration from the response's Date header, or from `date` if the response has none.
Limits ReadLimits(const Response& response, Time date);

}  // namespace throttlewatch::client
