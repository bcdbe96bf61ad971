// Says which input of a config a file belongs to. It expands the patterns just as the agent does.
#pragma once

#include <map>
#include <string>

#include "config/config.h"

namespace throttlewatch {

class InputFinder {
 public:
  // `config` must outlive it, with its inputs unchanged.
  explicit InputFinder(const Config& config);

  // The input whose pattern matches `file`, or matches the log that `file` was rotated from.
  // Symbolic links are resolved first. Null if there is none.
  const InputConfig* Naming(const std::string& file) const;

  // The input whose options a command should use for `file`. If the config has only one input, it
  // is that one, and otherwise it is Naming(file).
  const InputConfig* For(const std::string& file) const;

 private:
  const Config& config_;
  std::map<std::string, const InputConfig*> by_path_;
  std::map<std::string, const InputConfig*>
      rotations_;  // rotated files, whose live one may be gone
};

}  // namespace throttlewatch
