// What the decoder tells its user, on the thread that gave it the line.
#pragma once

#include <string_view>

#include "event/cause.h"
#include "event/event.h"

namespace throttlewatch {

class Fields;

// Either may be empty. Neither is ever a value from the log.
struct CauseDetail {
  std::string_view key;     // that a remark is about
  std::string_view format;  // that read the record
};

class DecodeListener {
 public:
  virtual ~DecodeListener() = default;

  // A line gives no event, one, or for a proxy's retries several.
  virtual void OnEvent(const Event& event, const Fields& fields) = 0;

  // Once for each record, after its events, and once for each remark.
  virtual void OnCause(Cause cause, const CauseDetail& detail) = 0;
};

}  // namespace throttlewatch
