// Reads an OTLP export in protobuf. The records point into the body, and nothing is copied.
#pragma once

#include "otlp/export.h"

namespace throttlewatch {

// Calls `visit` for each span or log record. Throws BadExport, perhaps after visiting some.
void VisitProtobufExport(const OtlpExport& given, OtlpRecordBuilder& builder,
                         const OtlpVisitor& visit);

}  // namespace throttlewatch
