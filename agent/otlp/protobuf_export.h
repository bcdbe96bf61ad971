// Reads an OTLP export in protobuf, in place and with no memory of its own.
#pragma once

#include "otlp/export.h"

namespace throttlewatch {

// Throws BadExport, perhaps after it has visited some records.
void VisitProtobufExport(const OtlpExport& given, OtlpRecordBuilder& builder,
                         const OtlpVisitor& visit);

}  // namespace throttlewatch
