// What counts as a refusal for a rate limit. The agent, `probe` and the client library all decide
// it here, so they cannot disagree. Pure functions.
#pragma once

#include <span>
#include <string_view>

#include "common/number.h"

namespace throttlewatch {

inline constexpr std::string_view kDefaultLabel = "default";
inline constexpr int kFirstErrorStatus = 400;
inline constexpr int kPaymentRequired = 402;
inline constexpr int kForbidden = 403;
inline constexpr int kTooManyRequests = 429;

// What a response said about one quota.
struct QuotaReading {
  std::string_view dimension = kDefaultLabel;
  double limit = kUnknown;
  double remaining = kUnknown;
  // At most one of these is known: seconds from the response, or seconds since the epoch.
  double reset_after = kUnknown;
  double reset_at = kUnknown;
  double window_seconds = kUnknown;  // that the limit is for
};

// What is known about one response.
struct ResponseFacts {
  int status = 0;
  bool has_retry_after = false;
  bool says_throttled = false;  // by a provider's error code, or in words
  std::span<const QuotaReading> quotas;
};

// A 429; a 403 with Retry-After or with no quota remaining; or any response that says so itself.
bool IsRefusal(const ResponseFacts& response);

// The quota that refused a request: the one that has run out or most nearly has, or else the only
// one named. A call may need thousands of tokens, so their quota refuses before it is at 0.
std::string_view RefusingDimension(std::span<const QuotaReading> quotas);

// Whether some provider refuses with this status, as AWS does with 400 and Google with 403.
bool IsUsedForRefusals(int status);

// Whether `code` is one of the providers' error codes for throttling, such as ThrottlingException
// or rateLimitExceeded. Codes are compared exactly, since some are ordinary words in another case.
bool IsThrottlingCode(std::string_view code);

// Whether a response's body says that the request was throttled. The body of a success may quote
// anything, so there only the `errors` list of a GraphQL answer is believed.
bool BodySaysThrottled(int status, std::string_view body);

// The words in an error which say that the account needs a payment, or empty. `text` is in lower
// case, and `status` is 0 if it is not known. A 402 alone is not enough: Stripe answers so when a
// customer's card is declined.
std::string_view FindOutOfCredit(int status, std::string_view text);

bool BodySaysOutOfCredit(int status, std::string_view body);

}  // namespace throttlewatch
