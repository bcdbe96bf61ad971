// Reads an OTLP export in JSON. One thread; its memory is a few times the body's size.
#pragma once

#include <memory>

#include "otlp/export.h"

namespace throttlewatch {

// Whether the first key of a JSON object is "resourceSpans" or "resourceLogs", as it is in the
// files that the OpenTelemetry Collector writes. `object` must start with its opening brace.
bool BeginsAsJsonExport(std::string_view object);

class JsonExport {
 public:
  // Parses the body once, so that it can be visited several times. Throws BadExport.
  explicit JsonExport(const OtlpExport& given);
  ~JsonExport();
  // Calls `visit` for each span and log record. Throws BadExport, perhaps after visiting some.
  void Visit(OtlpRecordBuilder& builder, const OtlpVisitor& visit) const;

 private:
  struct Document;

  std::unique_ptr<Document> document_;
  OtlpExport::Signal signal_;
};

}  // namespace throttlewatch
