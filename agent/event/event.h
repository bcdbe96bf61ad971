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
  bool logs_every_attempt = false;  // the log would show a success too
  bool named_by_url = false;
  bool status_is_assumed = false;       // a refusal that gave no status is filed under 429
  bool retry_after_is_guessed = false;  // the line gave no unit, or the wait is the client's own
  bool time_is_borrowed = false;        // from an earlier line, as for a stack trace
  bool only_repeats = false;            // a mention that counts only if a line accounts for it
  bool announces_retry = false;         // a mention that says the call will be tried again
  Wording wording;                      // of a mention or a library's line
  int status = 0;                       // 0: none
  int attempt = 0;                      // from 1; 0: none
  uint64_t count = 1;
  std::string_view service;
  std::string_view name;      // the api, queue or cache
  std::string_view provider;  // the host that was called, if the line names it
  std::string_view request_id;
  std::string_view time;  // unparsed, because few events need it; see ParseStamp
  double duration_seconds = kUnknown;
  double retry_after_seconds = kUnknown;
  double batch_size = kUnknown;
  double depth = kUnknown;
  std::span<const QuotaReading> quotas;
  std::span<const LabelView> labels;  // those that the config names and the line has, by name

  bool IsAttempt() const { return kind == Kind::kRequest || kind == Kind::kRateLimitHit; }
  bool Failed() const { return refused || status >= kFirstErrorStatus; }

  // The wait that a retry may be judged by, in seconds, or kUnknown.
  double SureRetryAfter() const { return retry_after_is_guessed ? kUnknown : retry_after_seconds; }
};

}  // namespace throttlewatch
