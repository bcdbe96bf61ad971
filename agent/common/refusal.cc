#include "common/refusal.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>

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

// Phrases to look for in a body, spelt as they are after Fold. GitHub refuses with a 403 and such
// words, sometimes with no rate-limit header.
constexpr auto kThrottlingPhrases =
    std::to_array<std::string_view>({"secondaryratelimit", "ratelimitexceeded", "rateexceeded"});

// Only a provider says these, and only about the caller's own account.
constexpr auto kOutOfCreditWords = std::to_array<std::string_view>({
    "insufficient_quota",
    "check your plan and billing details",
    "billing_hard_limit_reached",
    "billing hard limit has been reached",
    "billing_not_active",
    "credit balance is too low",
    "reached your specified api usage limits",
    "requires more credits",
    "exceeded your monthly included credits",
    "used all available credits",
});

// A shop may say these about its own customer, so they count only beside a 402 or a 429.
constexpr auto kWeakOutOfCreditWords = std::to_array<std::string_view>({
    "insufficient balance",
    "insufficient_balance",
    "insufficient credit",
    "insufficient_credit",
    "not enough credit",
    "out of credit",
    "billing_error",
});

// Google and Alibaba describe ordinary rate limits in the words that OpenAI uses for an account
// with no credit. Their errors also contain one of these, which rules out a billing problem.
constexpr auto kSignsOfOrdinaryLimit = std::to_array<std::string_view>(
    {"resource_exhausted", "resourceexhausted", "error, head to", "quota exceeded for metric",
     "throttling.", "allocated quota"});

// Returns the earliest occurrence in `text` of any of `phrases`, or an empty view.
std::string_view FindFirstOf(std::span<const std::string_view> phrases, std::string_view text) {
  size_t first = text.size();
  size_t size = 0;
  for (const std::string_view phrase : phrases) {
    if (const size_t at = text.find(phrase); at < first)
      std::tie(first, size) = std::pair(at, phrase.size());
  }
  return text.substr(first, size);
}

// An error's code and message come early. The rest of a long body is not searched.
constexpr size_t kSearchedBodyBytes = 4096;

bool IsCodeCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_'; }

// Whether `body` has a throttling code as the whole of a JSON string value or of an XML element's
// text. The code may have a namespace before it or a detail after it, as in
// "com.amazonaws#Throttling" and "Throttling.User".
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

std::string_view RefusingDimension(std::span<const QuotaReading> quotas) {
  // A quota with this share or more left is unlikely to be the cause.
  constexpr double kNearlySpentShare = 0.25;
  std::string_view dimension = quotas.size() == 1 ? quotas.front().dimension : kDefaultLabel;
  double least_left = kNearlySpentShare;
  for (const QuotaReading& quota : quotas) {
    if (quota.remaining == 0) return quota.dimension;
    if (!(quota.remaining < least_left * quota.limit)) continue;
    least_left = quota.remaining / quota.limit;
    dimension = quota.dimension;
  }
  return dimension;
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

std::string_view FindOutOfCredit(int status, std::string_view text) {
  std::string_view words = FindFirstOf(kOutOfCreditWords, text);
  if (words.empty() && (status == kPaymentRequired || status == kTooManyRequests)) {
    words = FindFirstOf(kWeakOutOfCreditWords, text);
  }
  return words.empty() || FindFirstOf(kSignsOfOrdinaryLimit, text).empty() ? words
                                                                           : std::string_view();
}

bool BodySaysOutOfCredit(int status, std::string_view body) {
  std::string lower(body.substr(0, kSearchedBodyBytes));
  std::transform(lower.begin(), lower.end(), lower.begin(), ToLower);
  return status >= kFirstErrorStatus && !FindOutOfCredit(status, lower).empty();
}

}  // namespace throttlewatch
