// Every value of a log that is shown, in a label, the state, a page or a message, passes through
// here, and loses whatever in it may be a secret. Pure functions.
#pragma once

#include <string>
#include <string_view>

#include "common/find_any.h"

namespace throttlewatch {

std::string_view ScrubMarkedText(std::string_view text, std::string& room);

// False for nearly every name, and then it is neither a URL nor in need of scrubbing.
inline bool IsMarked(std::string_view text) { return HasAnyOf<'/', '?', '@', '='>(text); }

// A name as it may be shown. A URL or a connection string keeps only its host and path, and a list
// of settings ends before its first secret. The result lies in `text` or in `room`.
inline std::string_view Scrub(std::string_view text, std::string& room) {
  return IsMarked(text) ? ScrubMarkedText(text, room) : text;
}

// A `key_id` as it may be shown. One that may be the key itself is replaced by 6 hex digits of its
// hash. The result lies in `key_id` or in `room`.
std::string_view ShownKeyId(std::string_view key_id, std::string& room);

// A request id as it may be shown: whole, or else not at all, since a part would find no call.
std::string_view ShownId(std::string_view id);

}  // namespace throttlewatch
