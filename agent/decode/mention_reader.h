// Searches a record's words and error fields for a refusal, and adds what they say about it to the
// record's fields. Ingest thread only; fixed memory.
#pragma once

#include <optional>

#include "decode/format_matcher.h"
#include "decode/masked_text.h"
#include "decode/record.h"
#include "decode/refusal_text.h"

namespace throttlewatch {

class MentionReader {
 public:
  enum class Search { kErrorsOnly, kMessageToo };

  // A record keeps the name that it has, even `unknown`, since its successes have the same one.
  enum class Naming { kKeepName, kFromText };

  // `formats` must outlive it.
  explicit MentionReader(FormatMatcher& formats);

  // `status` is the one that the record has in a field, or 0.
  std::optional<RefusalEvidence> Find(const Record& record, Search search, int status);

  // After Find has found a refusal: fills in the wait, the limit and perhaps what was called, where
  // the text gives them and the record's fields do not. Returns whether it says that the call will
  // be retried.
  bool AddDetails(const Record& record, Naming naming);

  // Whether the record gives another cause than a rate limit for gRPC's RESOURCE_EXHAUSTED.
  bool ShowsOtherCause(const Record& record);

 private:
  template <typename Visit>
  static void ForEachText(const Record& record, Search search, const Visit& visit);
  void Gather(const Record& record, Search search);

  FormatMatcher& formats_;
  MaskedText text_;
  Key text_key_;
  Key own_wait_key_;
};

}  // namespace throttlewatch
