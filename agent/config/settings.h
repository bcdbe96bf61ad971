// Values that both a flag and the config file can give. Each throws UserError with what it
// expected.
#pragma once

#include <optional>
#include <string>

#include "config/config.h"

namespace throttlewatch {

Level ParseLogLevel(const std::string& text);
bool ParseLogFormatIsJson(const std::string& text);
Address ParseListenAddress(const std::string& text);
std::optional<Address> ParseAddressOrOff(const std::string& text);

// `path` made absolute against `base`, or the working directory, with a leading ~/ expanded.
std::string AbsolutePath(const std::string& path, const std::string& base = {});

}  // namespace throttlewatch
