// The forms that an event's name and an HTTP status take in logs. Pure functions.
#pragma once

#include <string_view>

#include "event/event.h"

namespace throttlewatch {

// An event's name, in any case or spacing.
Kind ParseKind(std::string_view text);

// 429, "429.0", "429 Too Many Requests" or "TooManyRequests". 0 if it is not an HTTP status.
int ParseStatus(std::string_view text);

}  // namespace throttlewatch
