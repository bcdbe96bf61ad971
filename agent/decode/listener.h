// The interface through which the decoder reports events and the outcome of each record. It is
// called on the thread that gave the decoder the line.
#pragma once

#include <string_view>

#include "event/cause.h"
#include "event/event.h"

namespace throttlewatch {

class Fields;

// Context for a cause. Either member may be empty, and neither ever holds a value from the log.
struct CauseDetail {
  std::string_view key;     // the key that a remark is about
  std::string_view format;  // the name of the format that matched the record
};

class DecodeListener {
 public:
  virtual ~DecodeListener() = default;

  // Called for each event. A record has at most one, unless it lists several tries by a proxy.
  virtual void OnEvent(const Event& event, const Fields& fields) = 0;

  // Once for each record, after its events, and once for each remark.
  virtual void OnCause(Cause cause, const CauseDetail& detail) = 0;
};

}  // namespace throttlewatch
