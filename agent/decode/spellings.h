// Where loggers put each field. Supporting another logger is one row here and one sample.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace throttlewatch {

enum class Field : uint8_t {
  kEvent,
  kService,
  kApi,
  kUrl,
  kHost,
  kPath,
  kStatus,
  kUpstreamStatus,
  kTime,
  kRequestId,
  kAttempt,
  kRetryCount,
  kDuration,
  kRetryAfter,
  kLimit,
  kRemaining,
  kReset,
  kDimension,
  kBatchSize,
  kQueue,
  kDepth,
  kCache,
  kEventCount,
  kMessage,
  kError,
  kHeaders,  // text that lists a response's headers
  kProvider,
  kModel,
  kKeyId,
  kTokens,
  kInputTokens,
  kOutputTokens,
  kAttemptId,
  kRetryOf,
  kMethod,
  kClientAddress,
  kIsRetry,    // any value marks the attempt as a retry, where the line does not number it
  kGaveUp,     // any value marks it as the last of its call
  kInbound,    // any value marks the line as a request to this server
  kOwnAnswer,  // any value marks it as answered by the proxy itself
  // The rest only say what kind of line this is, and cannot be set in `fields`.
  kLevel,
  kLoggerName,
  kUnit,
  kTag,
  kStream,
  kUserAgent,
  kAwsAttempt,  // "attempt=2; max=5"
  kContainer,
  kHook,
  kLibraryLogsIt,
  kNone,
};

inline constexpr size_t kFieldCount = static_cast<size_t>(Field::kNone);

// The name that the config and `check` use.
std::string_view FieldName(Field field);
std::span<const std::string_view> ConfigurableFieldNames();
std::optional<Field> ConfigurableField(std::string_view name);

// What a key says besides its value.
enum Trait : uint16_t {
  kTopLevelOnly = 1 << 0,
  kTakesUnit = 1 << 1,     // a unit may follow the name: duration_ms, ElapsedMilliseconds
  kEveryAttempt = 1 << 2,  // only a tool that logs every attempt writes this key
  kJobId = 1 << 3,
  kProviderId = 1 << 4,
  kMayHoldJson = 1 << 5,      // as a string, or as an object
  kServerSide = 1 << 6,       // beside a client's address, this is the status that we answered with
  kNative = 1 << 7,           // the `event` key itself, beside which `retry_after` is in seconds
  kProxyVerdict = 1 << 8,     // if this key is empty, the proxy called no upstream
  kProxysTarget = 1 << 9,     // on a proxy's line it names the upstream, not the caller
  kProxyKey = 1 << 10,        // only a proxy writes this key, so the line has an upstream
  kRequestContext = 1 << 11,  // a logger repeats it on every line about one inbound request
  kJournalKey = 1 << 12,      // only the systemd journal writes this key
  kInError = 1 << 13,         // it belongs to an error object, as `err.status` does
  kOwnWait = 1 << 14,         // the wait may be the client's choice, not the provider's
  kShippedLine = 1 << 15,     // a log shipper puts a whole line of text under this key
};

struct Spelling {
  std::string_view key;  // dots may be literal or nesting; compared after Fold
  Field field;
  uint16_t traits = 0;
  double unit_seconds = 0;  // where the tool that writes the key fixes its unit
};

// Within a field, the earlier row wins.
std::span<const Spelling> Spellings();

// Objects whose keys are read as if they stood at the top level.
std::span<const std::string_view> Containers();

// What comes before the name of a response header, as nesting or as part of the key.
std::span<const std::string_view> HeaderPrefixes();

}  // namespace throttlewatch
