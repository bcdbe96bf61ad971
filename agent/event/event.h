// One thing that a caller did, whichever way it was logged. Its views last until the decoder is
// given the next line; all of them are valid UTF-8.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/number.h"
#include "common/refusal.h"

namespace throttlewatch {

inline constexpr std::string_view kUnknownLabel = "unknown";

enum class Kind : uint8_t {
  kNone,
  kRequest,
  kRateLimitHit,
  kRetry,
  kRetryExhausted,
  kQueueBacklog,
  kCacheHit,
  kCacheMiss,
};

// Only the caller's own id names one call. A job shares its correlation id among many calls, and a
// provider gives each attempt a new one.
enum class IdOwner : uint8_t { kCall, kJob, kProvider };

struct LabelView {
  std::string_view name;
  std::string_view value;
};

struct Event {
  Kind kind = Kind::kNone;
  IdOwner id_owner = IdOwner::kCall;
  bool logs_every_attempt = false;  // the log would show a success too
  bool named_by_url = false;
  uint64_t count = 1;
  int status = 0;   // 0: none
  int attempt = 0;  // from 1; 0: none
  std::string_view service;
  std::string_view name;  // the api, queue or cache
  std::string_view request_id;
  std::string_view time;  // unparsed, because few events need it; see ParseStamp
  double duration_seconds = kUnknown;
  double retry_after_seconds = kUnknown;
  double batch_size = kUnknown;
  double depth = kUnknown;
  std::span<const QuotaReading> quotas;
  std::span<const LabelView> labels;  // those that the config names and the line has, by name

  bool IsAttempt() const { return kind == Kind::kRequest || kind == Kind::kRateLimitHit; }

  bool IsRefusal() const {
    if (kind != Kind::kRequest) return kind == Kind::kRateLimitHit;
    return ResponseIsRefusal(status, quotas);
  }
};

}  // namespace throttlewatch
