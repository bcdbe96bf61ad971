// Compresses a section of the state file with zstd, and back. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace throttlewatch {

// The result is empty if compressing would not save space, or if zstd fails for lack of memory.
std::optional<std::string> CompressSection(std::string_view plain);

// Throws CorruptState.
std::string DecompressSection(std::string_view compressed);

}  // namespace throttlewatch
