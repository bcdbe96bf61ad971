// What a provider's response says about its limits. Plain data.
#pragma once

#include <span>
#include <string_view>

#include "common/number.h"

namespace throttlewatch {

inline constexpr std::string_view kDefaultLabel = "default";
inline constexpr int kTooManyRequests = 429;

// What a response said about one quota.
struct QuotaReading {
  std::string_view dimension = kDefaultLabel;
  double limit = kUnknown;
  double remaining = kUnknown;
  // At most one of these is known: seconds from the response, or seconds since the epoch.
  double reset_after = kUnknown;
  double reset_at = kUnknown;
};

inline bool ResponseIsRefusal(int status, std::span<const QuotaReading> quotas) {
  if (status != 403) return status == kTooManyRequests;
  return std::any_of(quotas.begin(), quotas.end(),
                     [](const QuotaReading& quota) { return quota.remaining == 0; });
}

}  // namespace throttlewatch
