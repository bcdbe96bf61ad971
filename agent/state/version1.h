// Opens the body of a file in format version 1, which the agent no longer writes. A pure function.
#pragma once

#include <string_view>

#include "state/saved_state.h"

namespace throttlewatch {

// Members that version 1 did not have keep their defaults. Throws CorruptState.
SavedState DecodeVersion1(std::string_view body);

}  // namespace throttlewatch
