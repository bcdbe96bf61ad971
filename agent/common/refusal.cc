#include "common/refusal.h"

#include <algorithm>
#include <array>
#include <string>

namespace throttlewatch {
namespace {

// AWS's SDKs also retry TransactionInProgressException and LimitExceededException as throttling.
// They are left out here: the first is a lock, and the second is usually a quota on how many
// resources exist. Where it is a rate, its message says "Rate exceeded", which counts by itself.
constexpr auto kThrottlingCodes = std::to_array<std::string_view>({
    // AWS, and Alibaba Cloud and Tencent Cloud, which add a detail: Throttling.User
    "BandwidthLimitExceeded",
    "EC2ThrottledException",
    "PriorRequestNotComplete",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "BUSINESS_LIMIT_CONTROL",
    // Google
    "RATE_LIMIT_EXCEEDED",
    "dailyLimitExceeded",
    "quotaExceeded",
    "rateLimitExceeded",
    "sharingRateLimitExceeded",
    "userRateLimitExceeded",
    // Azure
    "RateLimiting",
    "RequestRateTooLarge",
    "ResourceRequestsThrottled",
    "ServerBusy",
    "SubscriptionRequestsThrottled",
    "TenantRequestsThrottled",
    "TooManyRequests",
    "activityLimitReached",
    // The GraphQL APIs of GitHub and Shopify
    "RATE_LIMITED",
    "THROTTLED",
    // Salesforce, HubSpot, Stripe, Slack, OpenAI and Anthropic
    "REQUEST_LIMIT_EXCEEDED",
    "RATE_LIMIT",
    "rate_limit",
    "ratelimited",
    "rate_limited",
    "rate_limit_exceeded",
    "rate_limit_error",
});

// As they are after Fold. GitHub refuses with 403 and these words, sometimes with no header.
constexpr auto kThrottlingPhrases =
    std::to_array<std::string_view>({"secondaryratelimit", "ratelimitexceeded", "rateexceeded"});

// An error's code and message come early. The rest of a long body is not searched.
constexpr size_t kSearchedBodyBytes = 4096;

bool IsCodeCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_'; }

// Whether a code stands alone as a JSON string or as the text of an XML element. It may have a
// namespace before it or a detail after it: "com.amazonaws#Throttling", "Throttling.User".
bool QuotesThrottlingCode(std::string_view body) {
  for (const char* at = body.begin(); at != body.end();) {
    const char* start = std::find_if(at, body.end(), IsCodeCharacter);
    at = std::find_if_not(start, body.end(), IsCodeCharacter);
    if (start == body.begin() || at == body.end()) continue;
    const bool stands_alone = Contains("\">#.", {start - 1, 1}) && Contains("\"<.", {at, 1});
    const bool is_key = std::string_view(at, body.end()).starts_with("\":");
    if (stands_alone && !is_key && IsThrottlingCode({start, at})) return true;
  }
  return false;
}

}  // namespace

bool IsRefusal(const ResponseFacts& response) {
  if (response.status == kTooManyRequests || response.says_throttled) return true;
  if (response.status != kForbidden) return false;
  return response.has_retry_after ||
         std::any_of(response.quotas.begin(), response.quotas.end(),
                     [](const QuotaReading& quota) { return quota.remaining == 0; });
}

bool IsUsedForRefusals(int status) {
  constexpr auto kStatuses = std::to_array({400, 403, 418, 420, 429, 503, 509});
  return std::find(kStatuses.begin(), kStatuses.end(), status) != kStatuses.end();
}

bool IsThrottlingCode(std::string_view code) {
  return std::find(kThrottlingCodes.begin(), kThrottlingCodes.end(), code) !=
         kThrottlingCodes.end();
}

bool BodySaysThrottled(int status, std::string_view body) {
  body = body.substr(0, kSearchedBodyBytes);
  if (status < kFirstErrorStatus) {
    const std::string_view start = Trim(body);
    if (!start.starts_with('{')) return false;
    // A throttled query did not run, so it has no data, or `"data":null`, before its errors.
    const size_t errors = start.find("\"errors\"");
    return errors != std::string_view::npos && start.find('{', 1) > errors &&
           QuotesThrottlingCode(start.substr(errors));
  }
  const std::string folded = Fold(body);
  return QuotesThrottlingCode(body) ||
         std::any_of(kThrottlingPhrases.begin(), kThrottlingPhrases.end(),
                     [&](std::string_view phrase) { return Contains(folded, phrase); });
}

}  // namespace throttlewatch
