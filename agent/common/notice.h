// How modules tell the user something without knowing where it will be printed.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>

namespace throttlewatch {

enum class Level { kDebug, kInfo, kWarning, kError };

// The text may hold anything that a file name or key does; whoever prints it makes it printable.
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
