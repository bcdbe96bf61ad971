// What became of a line (its Result), and why (its Cause). One table gives each cause its label in
// the metrics, its result and the explanation that users see.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace throttlewatch {

// kRemark is not the result of a line. A remark is a warning about part of a line, such as a field
// that cannot be read, and is reported in addition to the line's result.
enum class Result : uint8_t { kCounted, kIgnored, kMalformed, kOversized, kRemark };

inline constexpr auto kResultNames =
    std::to_array<std::string_view>({"counted", "ignored", "malformed", "oversized"});

// In the order of kCauses, below.
enum class Cause : uint8_t {
  kCounted,
  kNoEvent,
  kInbound,
  kNoUpstream,
  kIgnoreRule,
  kNotJson,
  kBrokenJson,
  kUtf16,
  kMessageWithheld,
  kOversized,
  kOversizedArray,
  kInvalidUtf8,
  kBadField,
  kDurationUnit,
  kRetryAfterUnit,
  kAttemptZero,
  kLabelCut,
  kPlainText,
  kNoTarget,
  kIgnoredFormat,
  kTunnel,
  kRetryAfterGuessed,
  kExporterCall,
};

struct CauseInfo {
  std::string_view name;
  Result result;
  std::string_view explanation;
};

inline constexpr auto kCauses = std::to_array<CauseInfo>({
    {"counted", Result::kCounted, "counted"},
    {"no_event", Result::kIgnored, "it has neither a known event, an HTTP status nor a refusal"},
    {"inbound", Result::kIgnored,
     "it is a request to this server, not from it; set `inbound: true` on the input to count "
     "these"},
    {"no_upstream", Result::kIgnored, "the proxy answered it without calling its upstream"},
    {"ignore_rule", Result::kIgnored, "it matches an `ignore` rule"},
    {"not_json", Result::kMalformed,
     "it is the end of a JSON line whose start was lost; if it came through `logger`, pass "
     "--size 65000"},
    {"broken_json", Result::kMalformed,
     "its JSON is cut short or invalid; if it came through `logger`, pass --size 65000"},
    {"utf16", Result::kMalformed, "it is UTF-16; write or convert the log as UTF-8"},
    {"message_withheld", Result::kMalformed, "journalctl left its long MESSAGE out; pass --all"},
    {"oversized", Result::kOversized, "it is longer than `limits.line_bytes`"},
    {"oversized_array", Result::kOversized,
     "it is a JSON array on one line, longer than `limits.line_bytes`; `jq -c '.[]'` gives each of "
     "its objects a line"},
    {"invalid_utf8", Result::kRemark,
     "it has bytes that are not UTF-8 text, which were replaced; write the log as UTF-8"},
    {"bad_field", Result::kRemark, "its value cannot be read, so it is left out"},
    {"duration_unit", Result::kRemark,
     "it has no unit, so it is left out; set `units: {duration: ms}` (or s, us, ns) on the input"},
    {"retry_after_unit", Result::kRemark,
     "it is too large to be seconds for sure, so it is left out; set `units: {retry_after: ms}` "
     "(or s, us, ns) on the input"},
    {"attempt_zero", Result::kRemark,
     "it counts attempts from 0, so first retries are missed; name it in "
     "`fields: {retry_count: KEY}` on the input"},
    {"label_cut", Result::kRemark, "its value is longer than `limits.label_bytes`, and was cut"},
    {"plain_text", Result::kIgnored, "it is text that matches no format and tells of no refusal"},
    {"no_target", Result::kIgnored,
     "it has a status but does not say what was called, so it may be a request that was served; "
     "log an `api` or a whole URL, or set `inbound: true` on the input"},
    {"ignored_format", Result::kIgnored, "its format says that such a line is not an attempt"},
    {"tunnel", Result::kIgnored,
     "it is a CONNECT tunnel, whose status says nothing about the calls inside it"},
    {"retry_after_guessed", Result::kRemark,
     "it has no unit and was taken for seconds, so retries are not judged early by it; set "
     "`units: {retry_after: s}` (or ms, us, ns) on the input"},
    {"exporter_call", Result::kIgnored, "it is the span of an OpenTelemetry exporter's own call"},
});

using CauseCounts = std::array<uint64_t, kCauses.size()>;

constexpr const CauseInfo& Describe(Cause cause) { return kCauses[static_cast<size_t>(cause)]; }

}  // namespace throttlewatch
