#include "decode/span_facts.h"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "common/refusal.h"
#include "common/text.h"
#include "decode/values.h"

namespace throttlewatch {
namespace {

// Each in the stable conventions' spelling, and in the older one.
constexpr auto kFactKeys =
    std::to_array<std::pair<std::string_view, std::string_view SpanFacts::*>>({
        {"http.response.status_code", &SpanFacts::http_status},
        {"http.status_code", &SpanFacts::http_status},
        {"rpc.response.status_code", &SpanFacts::grpc_status},
        {"rpc.grpc.status_code", &SpanFacts::grpc_status},
        {"http.request.method", &SpanFacts::method},
        {"http.method", &SpanFacts::method},
        {"url.full", &SpanFacts::url},
        {"http.url", &SpanFacts::url},
        {"url.path", &SpanFacts::url},
        {"http.target", &SpanFacts::url},
        {"rpc.service", &SpanFacts::rpc_service},
        {"rpc.method", &SpanFacts::rpc_method},
        {"server.port", &SpanFacts::port},
        {"net.peer.port", &SpanFacts::port},
        {"user_agent.original", &SpanFacts::user_agent},
        {"http.user_agent", &SpanFacts::user_agent},
        {"gen_ai.request.model", &SpanFacts::model},
        {"gen_ai.usage.input_tokens", &SpanFacts::input_tokens},
        {"gen_ai.usage.prompt_tokens", &SpanFacts::input_tokens},
        {"gen_ai.usage.output_tokens", &SpanFacts::output_tokens},
        {"gen_ai.usage.completion_tokens", &SpanFacts::output_tokens},
    });

struct GrpcCode {
  std::string_view name;
  std::string_view status;
};

// In the order of their numbers, with the HTTP statuses that gRPC's own documentation gives them.
// RESOURCE_EXHAUSTED keeps its name, since its message may show that it is not about a rate.
constexpr auto kGrpcCodes = std::to_array<GrpcCode>({
    {"OK", "200"},
    {"CANCELLED", "499"},
    {"UNKNOWN", "500"},
    {"INVALID_ARGUMENT", "400"},
    {"DEADLINE_EXCEEDED", "504"},
    {"NOT_FOUND", "404"},
    {"ALREADY_EXISTS", "409"},
    {"PERMISSION_DENIED", "403"},
    {"RESOURCE_EXHAUSTED", "RESOURCE_EXHAUSTED"},
    {"FAILED_PRECONDITION", "400"},
    {"ABORTED", "409"},
    {"OUT_OF_RANGE", "400"},
    {"UNIMPLEMENTED", "501"},
    {"INTERNAL", "500"},
    {"UNAVAILABLE", "503"},
    {"DATA_LOSS", "500"},
    {"UNAUTHENTICATED", "401"},
});

std::string_view StatusOfGrpcCode(std::string_view code) {
  if (const double number = ParseAmount(code); number < kGrpcCodes.size()) {
    return kGrpcCodes[static_cast<size_t>(number)].status;
  }
  const auto* known = std::ranges::find(kGrpcCodes, code, &GrpcCode::name);
  return known != kGrpcCodes.end() ? known->status : std::string_view();
}

// The value of `th` in "vendor=x,ot=rv:9b8233f7e3a151;th:c".
std::string_view SamplingThreshold(std::string_view trace_state) {
  while (!trace_state.empty()) {
    std::string_view entry = Trim(TakeUntil(trace_state, ','));
    if (TakeUntil(entry, '=') != "ot") continue;
    while (!entry.empty()) {
      std::string_view item = TakeUntil(entry, ';');
      if (TakeUntil(item, ':') == "th") return item;
    }
  }
  return {};
}

}  // namespace

SpanFacts::SpanFacts(const OtlpRecord& span) {
  for (const OtlpAttribute& attribute :
       std::span(span.attributes).subspan(span.resource_attributes)) {
    for (const auto& [key, fact] : kFactKeys) {
      // Of a whole URL and a path, the longer is the URL.
      if (attribute.key == key && attribute.text.size() > (this->*fact).size())
        this->*fact = attribute.text;
    }
  }
  if (!grpc_status.empty()) grpc_status = StatusOfGrpcCode(grpc_status);
}

bool SpanFacts::IsExport() const {
  constexpr std::string_view kCollectorService = "opentelemetry.proto.collector.";
  const bool has_otlp_path =
      url.ends_with("/v1/traces") || url.ends_with("/v1/logs") || url.ends_with("/v1/metrics");
  return (has_otlp_path && method != "GET") || user_agent.starts_with("OTel-OTLP-Exporter") ||
         user_agent.starts_with("OTel OTLP Exporter") || Contains(url, kCollectorService) ||
         rpc_service.starts_with(kCollectorService) || rpc_method.starts_with(kCollectorService);
}

bool SpanFacts::MayBeRetried() const {
  constexpr int kRequestTimeout = 408;
  constexpr int kFirstServerError = 500;
  const int status = ParseStatus(http_status);
  return status == kTooManyRequests || status == kRequestTimeout || status >= kFirstServerError;
}

uint64_t AdjustedCount(const OtlpRecord& span) {
  constexpr size_t kMostDigits = 14;
  constexpr int kBitsPerDigit = 4;
  constexpr int kBitsOfHash = 64;
  constexpr double kMostCount = 1e9;
  const std::string_view digits = SamplingThreshold(span.trace_state);
  uint64_t threshold = 0;
  if (digits.empty() || digits.size() > kMostDigits ||
      std::from_chars(digits.begin(), digits.end(), threshold, 16).ptr != digits.end()) {
    return 1;
  }
  // The digits are a hexadecimal fraction: the share of traces that were dropped.
  const uint64_t whole = uint64_t{1} << (digits.size() * kBitsPerDigit);
  const double count = static_cast<double>(whole) / static_cast<double>(whole - threshold);
  // A threshold has few digits, so one in ten comes to 9.9994.
  constexpr double kRoundingOfThreshold = 1e-3;
  const bool is_whole = std::abs(count - std::round(count)) < count * kRoundingOfThreshold;
  const double chance = std::ldexp(static_cast<double>(span.trace), -kBitsOfHash);
  return static_cast<uint64_t>(std::min(is_whole ? std::round(count) : count + chance, kMostCount));
}

}  // namespace throttlewatch
