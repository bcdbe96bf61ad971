// The forms that an event's name and an HTTP status take in logs. Pure functions.
#pragma once

#include <string_view>

#include "event/event.h"

namespace throttlewatch {

// An event's name, in any case or spacing.
Kind ParseKind(std::string_view text);

// 429, "429.0", "429 Too Many Requests", "TooManyRequests", or the name of a gRPC code. 0 if it
// is not a status.
int ParseStatus(std::string_view text);

// Whether `word` is a log level, in any case, perhaps as "[INFO]" or "INFO:".
bool IsLevel(std::string_view word);

// Whether a status is gRPC's RESOURCE_EXHAUSTED, which has other causes besides a rate limit.
bool IsResourceExhausted(std::string_view status);

}  // namespace throttlewatch
