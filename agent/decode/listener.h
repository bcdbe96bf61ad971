// What the decoder tells its user, on the thread that gave it the line.
#pragma once

#include <string_view>

#include "event/cause.h"
#include "event/event.h"

namespace throttlewatch {

class Fields;

class DecodeListener {
 public:
  virtual ~DecodeListener() = default;

  // A line gives no event, one, or for a proxy's retries several.
  virtual void OnEvent(const Event& event, const Fields& fields) = 0;

  // Once for each record, after its events, and once for each remark. `key` is the key concerned,
  // if there is one. It is never a value.
  virtual void OnCause(Cause cause, std::string_view key) = 0;
};

}  // namespace throttlewatch
