// How providers spell their rate-limit headers, and what the values mean. The agent, `probe` and
// the client library all read headers through this. One thread per object; fixed memory.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/refusal.h"

namespace throttlewatch {

enum class HeaderRole : uint8_t {
  kLimit,
  kRemaining,
  kReset,
  kResetAfter,  // wins over kReset: it needs no agreement between clocks
  kDimension,   // names the quota that the headers with no dimension describe
  kUsedOfSize,
  kRemainingByPolicy,
  kCombined,
  kPolicy,
  kRetryAfter,
  kRetryAfterMs,
  kDate,
};

struct HeaderRule {
  HeaderRole role = HeaderRole::kLimit;
  std::string dimension;  // empty if the name has none
};

// `folded_name` is a header's name after Fold.
std::optional<HeaderRule> FindHeaderRule(std::string_view folded_name);

// Gathers what one response says about its limits. It keeps views of what it is given.
class LimitReader {
 public:
  static constexpr size_t kMaxDimensions = 8;

  void Clear() {
    size_ = 0;
    retry_after_ = retry_after_at_ = kUnknown;
    dimension_ = {};
    date_ = {};
  }

  void Add(const HeaderRule& rule, std::string_view value);

  // The reading with no dimension of its own, for values that were logged as plain fields.
  QuotaReading& Unnamed() { return Reading(kDefaultLabel); }
  void NameUnnamed(std::string_view dimension) { dimension_ = dimension; }

  // Call once, after the last Add.
  std::span<const QuotaReading> Finish();

  // Seconds to wait, or kUnknown. A date is measured from the response's own Date, or else from
  // `response_time`, in seconds since the epoch.
  double RetryAfter(double response_time) const;
  bool RetryAfterIsDate() const { return Known(retry_after_at_); }

 private:
  QuotaReading& Reading(std::string_view dimension);
  void AddUsedOfSize(std::string_view value);
  void AddRemainingByPolicy(std::string_view value);
  void AddStructured(HeaderRole role, std::string_view value);

  std::array<QuotaReading, kMaxDimensions + 1> readings_;  // the last takes the excess, unread
  size_t size_ = 0;
  double retry_after_ = kUnknown;
  double retry_after_at_ = kUnknown;
  std::string_view dimension_;
  std::string_view date_;
};

// Sets the reset that `value` gives. Its form shows whether it is a span or a moment. False if it
// is neither.
bool ReadReset(std::string_view value, QuotaReading& quota);

}  // namespace throttlewatch
