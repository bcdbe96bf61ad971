// The few attributes of a span that say how it relates to others, or that must be put together
// before they mean what one of our fields does. Pure functions.
#pragma once

#include <string_view>

#include "otlp/export.h"

namespace throttlewatch {

struct SpanFacts {
  explicit SpanFacts(const OtlpRecord& span);

  bool HasStatus() const { return !http_status.empty() || !grpc_status.empty(); }

  // Whether this is an OpenTelemetry exporter's own call, which some instrumentations also trace.
  bool IsExport() const;

  // Whether a client might try again after this answer.
  bool MayBeRetried() const;

  std::string_view http_status;
  std::string_view grpc_status;  // as the status field's reader knows it: "503"
  std::string_view method;
  std::string_view url;  // or the path alone
  std::string_view rpc_service;
  std::string_view rpc_method;
  std::string_view port;
  std::string_view user_agent;
  std::string_view model;
  std::string_view input_tokens;
  std::string_view output_tokens;
};

// How many spans this one stands for, by the sampling threshold in its trace state ("ot=th:c" keeps
// one in four). A fraction is rounded up for that share of traces, so that sums are right.
uint64_t AdjustedCount(const OtlpRecord& span);

}  // namespace throttlewatch
