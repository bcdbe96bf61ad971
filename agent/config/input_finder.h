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

  // The input that names `file`, or the log that it was rotated from, under any name. Or null.
  const InputConfig* Naming(const std::string& file) const;

  // The input whose options a command should use: that one, or else the only one. Or null.
  const InputConfig* For(const std::string& file) const;

 private:
  const Config& config_;
  std::map<std::string, const InputConfig*> by_path_;
  std::map<std::string, const InputConfig*> rotations_;  // whose live file may be gone
};

}  // namespace throttlewatch
