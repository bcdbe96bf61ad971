// Reads an OTLP export in JSON. One thread; its memory is a few times the body's size.
#pragma once

#include <memory>

#include "otlp/export.h"

namespace throttlewatch {

// Whether a JSON object begins as an export does, in the files that the Collector writes.
bool BeginsAsJsonExport(std::string_view object);

class JsonExport {
 public:
  // Both throw BadExport, and Visit may first have visited some records.
  explicit JsonExport(const OtlpExport& given);
  ~JsonExport();
  void Visit(OtlpRecordBuilder& builder, const OtlpVisitor& visit) const;

 private:
  struct Document;

  std::unique_ptr<Document> document_;
  OtlpExport::Signal signal_;
};

}  // namespace throttlewatch
