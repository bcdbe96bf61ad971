// How modules tell the user something without knowing where it will be printed.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>

namespace throttlewatch {

enum class Level { kDebug, kInfo, kWarning, kError };

// Receives a message. The text may include file names and keys with any bytes in them, so the
// receiver must escape it (see Printable) before printing it.
using NoticeSink = std::function<void(Level, const std::string&)>;

// Bad usage, config or input. Its text names the thing, the cause and the way out.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline std::string ErrorText(int error_number) {
  return std::generic_category().message(error_number);
}

}  // namespace throttlewatch
