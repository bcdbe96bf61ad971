// Reads a file that is small enough to hold in memory, such as a config, a secret or saved state.
#pragma once

#include <cstdint>
#include <string>

namespace throttlewatch {

// Both throw std::system_error on failure, with the code EFBIG if the content exceeds `max_bytes`.
std::string ReadWholeFile(const std::string& path, size_t max_bytes = SIZE_MAX);
std::string ReadToEnd(int descriptor, size_t max_bytes);

}  // namespace throttlewatch
