// Turns the spans and log records of OTLP exports into the same Fields as a log line's, so that one
// set of rules decides what they mean. Ingest thread only.
//
// Each export is read twice. The first reading checks it, so that a bad one counts for nothing, and
// learns of the parents, which come after their attempts. The second counts.
#pragma once

#include <list>

#include "common/time.h"
#include "decode/attribute_reader.h"
#include "decode/span_links.h"
#include "event/cause.h"

namespace throttlewatch {

class ExportDecoder {
 public:
  // Where the records go. Exactly one of its last four functions is called for each.
  class Target {
   public:
    virtual ~Target() = default;

    virtual KeyTable& keys() = 0;
    virtual void OnLogRecord(Fields& fields) = 0;
    virtual void OnSpan(Fields& fields) = 0;
    // The span of a whole call. It adds only what the spans of its attempts did not say.
    virtual void OnSpanOfCall(Fields& fields) = 0;
    virtual void OnIgnored(Cause cause) = 0;
  };

  // Throws BadExport, before it has given the target anything.
  void Decode(const OtlpExport& given, Target& target, Time now);

  // An attempt is held back if only its parent, which is still running, can say which of a caller's
  // models it was for. This counts those whose parent has come, or that were held before `held_by`.
  void ReleaseHeldSpans(Target& target, Time held_by);
  bool holds_spans() const { return !held_.empty(); }

  static constexpr Duration kLongestHold = std::chrono::seconds(30);

 private:
  struct HeldSpan {
    OtlpRecord span;
    std::string bytes;  // what its views point into
    int attempt = 0;
    Time since;
  };

  void Learn(const OtlpRecord& record);
  void Count(const OtlpRecord& record, Target& target, Time now);
  void CountAttempt(const OtlpRecord& span, const SpanFacts& facts, Fields& fields, int attempt,
                    Target& target);
  void CountCall(const OtlpRecord& span, Fields& fields, int attempts, Target& target);
  Fields& ReadSpan(const OtlpRecord& span, const SpanFacts& facts, KeyTable& keys);
  void NameWhatWasCalled(const SpanFacts& facts, const Fields& fields);
  bool Hold(const OtlpRecord& span, int attempt, Time now);

  OtlpRecordBuilder builder_;
  AttributeReader attributes_;
  SpanLinks links_;
  std::list<HeldSpan> held_;
};

}  // namespace throttlewatch
