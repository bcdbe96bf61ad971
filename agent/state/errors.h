// The two reasons why a state file cannot be decoded.
#pragma once

#include <stdexcept>

namespace throttlewatch {

class CorruptState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class NewerState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws CorruptState with `problem` as its message unless `condition` holds.
inline void RequireIntact(bool condition, const char* problem) {
  if (!condition) throw CorruptState(problem);
}

}  // namespace throttlewatch
