// What one response says about its limits, as text or JSON. Pure functions. Nothing that the server
// sent is printed as it came, but for quota names that hold no secret.
#pragma once

#include <string>
#include <vector>

#include "common/number.h"
#include "offline/probe/secrets.h"

namespace throttlewatch {

// Each number is NaN if the response did not give it.
struct ProbedQuota {
  std::string dimension;
  double limit = kUnknown;
  double remaining = kUnknown;
  double reset_after_seconds = kUnknown;
};

struct ProbeResult {
  std::string error;  // why there is no status
  int status = 0;
  bool rate_limited = false;
  bool out_of_credit = false;
  double retry_after_seconds = kUnknown;
  std::vector<ProbedQuota> quotas;
};

ProbeResult ReadProbeReply(const HttpReply& reply, const Secrets& secrets, Time now);

std::string ProbeText(const ProbeResult& result, Time now);
std::string ProbeJson(const ProbeResult& result, Time now);

}  // namespace throttlewatch
