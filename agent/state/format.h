// The state file's bytes: a line that names the format's version, a body, and a checksum of both.
// sections.h describes the body that is written, and fields.h lists what it holds. Pure functions.
//
// Every released version must open in every later release: see tests/data/state.
#pragma once

#include <string>
#include <string_view>

#include "state/errors.h"
#include "state/saved_state.h"
#include "state/sections.h"

namespace throttlewatch {

// Adding a field or a section does not change this. Raise it only for a change that an older
// release must not skip, because that release then refuses to start.
inline constexpr int kStateVersion = 2;

std::string EncodeState(const SavedState& state, Compression compression = Compression::kZstd);

// Reads this version and all earlier ones. Throws CorruptState or NewerState.
SavedState DecodeState(std::string_view bytes);

// Appends the checksum of `bytes` to them.
void Seal(std::string& bytes);

}  // namespace throttlewatch
