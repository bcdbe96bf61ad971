#include "throttlewatch/call.h"

#include "common/headers.h"
#include "common/time.h"

namespace throttlewatch::client {
namespace {

std::optional<double> AmountIfKnown(double amount) {
  return Known(amount) ? std::optional(amount) : std::nullopt;
}

std::optional<Duration> SpanIfKnown(double seconds) {
  return Known(seconds) ? std::optional(FromSeconds(std::max(seconds, 0.0))) : std::nullopt;
}

}  // namespace

Limits ReadLimits(const Response& response, Time date) {
  LimitReader reader;
  std::vector<HeaderRule> rules;  // `reader` points into these, so they must not move
  rules.reserve(response.headers.size());
  for (const auto& [name, value] : response.headers) {
    std::optional<HeaderRule> rule = FindHeaderRule(Fold(Trim(name)));
    if (!rule) continue;
    if (rule->role == HeaderRole::kDate) {
      if (const auto stamp = ParseStamp(Trim(value))) date = stamp->at;
    }
    reader.Add(rules.emplace_back(std::move(*rule)), Trim(value));
  }

  const std::span<const QuotaReading> quotas = reader.Finish();
  Limits limits{.retry_after = SpanIfKnown(reader.RetryAfter(EpochSeconds(date)))};
  limits.refused = IsRefusal({.status = response.status,
                              .has_retry_after = limits.retry_after.has_value(),
                              .says_throttled = BodySaysThrottled(response.status, response.body),
                              .quotas = quotas});
  for (const QuotaReading& quota : quotas) {
    const auto reset = SpanIfKnown(Known(quota.reset_after) ? quota.reset_after
                                                            : quota.reset_at - EpochSeconds(date));
    const bool tighter = !limits.remaining || quota.remaining < *limits.remaining ||
                         (quota.remaining == *limits.remaining && reset > limits.reset);
    if (!tighter) continue;
    limits.dimension = quota.dimension;
    limits.limit = AmountIfKnown(quota.limit);
    limits.remaining = AmountIfKnown(quota.remaining);
    limits.reset = reset;
  }
  return limits;
}

}  // namespace throttlewatch::client
