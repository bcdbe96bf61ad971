// Writes a value of the nlohmann/json library as one line. A pure function.
#pragma once

#include <string>

namespace throttlewatch {

// Text from a log may not be valid UTF-8. Such bytes become U+FFFD, so this never throws for them.
// Other characters are kept as they are, so the result is not fit for a terminal.
template <typename AnyJson>
std::string OneLineJson(const AnyJson& json) {
  constexpr int kNoIndent = -1;
  return json.dump(kNoIndent, ' ', /*ensure_ascii=*/false, AnyJson::error_handler_t::replace);
}

}  // namespace throttlewatch
