// The body of a file in format version 2. Pure functions.
//
// The body is a protobuf message with one section for each member of SavedState. Each section is
// encoded (see columns.h) and compressed by itself, so any of them may be missing, and one with an
// unknown tag is skipped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "state/saved_state.h"

namespace throttlewatch {

// The reader takes both. Compressed bytes depend on the version of zstd, so tests that compare or
// change a file's bytes ask for none.
enum class Compression : uint8_t { kZstd, kNone };

std::string EncodeSections(const SavedState& state, Compression compression);

// Throws CorruptState.
SavedState DecodeSections(std::string_view body);

}  // namespace throttlewatch
