// One thing that a caller did, whichever way it was logged. Its views last until the decoder is
// given the next line; all of them are valid UTF-8.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/number.h"
#include "common/refusal.h"
#include "event/wording.h"

namespace throttlewatch {

inline constexpr std::string_view kUnknownLabel = "unknown";
inline constexpr std::string_view kNamespaceLabel = "namespace";

// The labels by which providers set their limits. A caller has those that its lines give.
inline constexpr std::string_view kKeyIdLabel = "key_id";
inline constexpr std::string_view kModelLabel = "model";
inline constexpr std::string_view kProviderLabel = "provider";

constexpr bool IsQuotaLabel(std::string_view name) {
  return name == kKeyIdLabel || name == kModelLabel || name == kProviderLabel;
}

enum class Kind : uint8_t {
  kNone,
  kRequest,
  kRateLimitHit,
  kRetry,
  kRetryExhausted,
  kQueueBacklog,
  kCacheHit,
  kCacheMiss,
  kOutOfCredit,  // only as a line names it; the decoder makes it a request that is `out_of_credit`
  kTokenUsage,
};

// Only the caller's own id names one call. A job shares its correlation id among many calls, and a
// provider gives each attempt a new one.
enum class IdOwner : uint8_t { kCall, kJob, kProvider };

struct LabelView {
  std::string_view name;
  std::string_view value;
};

// The value of a label, or empty. `labels` is a row's or an event's.
template <typename Labels>
std::string_view LabelValue(const Labels& labels, std::string_view name) {
  for (const auto& [label, value] : labels) {
    if (label == name) return value;
  }
  return {};
}

struct TokenUsage {
  double all = kUnknown;
  double input = kUnknown;
  double output = kUnknown;
};

// What kind of line told of an event. Lines of different kinds may tell of the same attempt.
enum class Witness : uint8_t {
  kProgram,  // a record that the program or a proxy wrote for an attempt, or one of our events
  kLibrary,  // a line that an HTTP library or an SDK wrote by itself
  kMention,  // an error message or error object that says a call was refused
};

struct Event {
  Kind kind = Kind::kNone;
  IdOwner id_owner = IdOwner::kCall;
  Witness witness = Witness::kProgram;
  bool refused = false;             // for a rate limit
  bool out_of_credit = false;       // refused for billing; it may be `refused` as well
  bool gave_up = false;             // the line says that the call will not be tried again
  bool logs_every_attempt = false;  // the log would show a success too
  bool named_by_url = false;
  bool name_has_path = false;      // the name is a URL or a path, and not what `rename` made of one
  bool name_is_sure = false;       // a mention that only its own caller's lines may account for
  bool status_is_assumed = false;  // a refusal that gave no status is filed under 429
  bool retry_after_is_guessed = false;  // the line gave no unit, or the wait is the client's own
  bool time_is_borrowed = false;        // from an earlier line, as for a stack trace
  bool only_repeats = false;            // a mention that counts only if a line accounts for it
  bool announces_retry = false;         // a mention that says the call will be tried again
  bool from_hook = false;
  bool library_logs_it = false;  // the hook expects the library's own line about this attempt too
  bool service_is_guessed = false;  // neither the line nor the config names it
  Wording wording;                  // of a mention or a library's line
  int status = 0;                   // 0: none
  int attempt = 0;                  // from 1; 0: none
  uint64_t count = 1;
  std::string_view service;
  std::string_view name;  // the api, queue or cache
  std::string_view request_id;
  // An SDK's own name for this attempt, and the name or request id of an attempt that it retries.
  std::string_view attempt_id;
  std::string_view retry_of;
  std::string_view time;  // unparsed, because few events need it; see ParseStamp
  double duration_seconds = kUnknown;
  double retry_after_seconds = kUnknown;
  double batch_size = kUnknown;
  double depth = kUnknown;
  TokenUsage tokens;
  std::span<const QuotaReading> quotas;
  std::span<const LabelView> labels;  // the config's and the quota's, in order of name

  bool IsAttempt() const { return kind == Kind::kRequest || kind == Kind::kRateLimitHit; }
  bool Failed() const { return refused || out_of_credit || status >= kFirstErrorStatus; }

  // The wait that a retry may be judged by, in seconds, or kUnknown.
  double SureRetryAfter() const { return retry_after_is_guessed ? kUnknown : retry_after_seconds; }
};

}  // namespace throttlewatch
