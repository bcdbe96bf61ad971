// The flags that `report`, `compare` and `trace` share, and the reading that they ask for.
#pragma once

#include <CLI/App.hpp>

#include "config/config.h"
#include "offline/logs/merge.h"

namespace throttlewatch {

struct LogFlags {
  void AddTo(CLI::App& command);

  // These two throw UserError. The second gives the FILE arguments, or else the config's inputs.
  const Config& config() const;
  std::vector<std::string> FilesOrInputs() const;

  // Throws UserError. While the request or a copy lasts, a terminal is shown its progress.
  ReadRequest Request(const std::vector<std::string>& patterns) const;

  std::vector<std::string> files;
  std::string config_file;
  std::string since;
  std::string until;
  bool json = false;

 private:
  mutable std::optional<Config> config_;  // read when it is first needed
};

// A date and time, or a span before `now`. Throws UserError.
Time ParseMomentFlag(std::string_view flag, const std::string& text, Time now);

// Throws UserError if standard output does not take it all.
void PrintResult(const std::string& text);

// On standard error.
void PrintNotice(Level level, const std::string& message);

}  // namespace throttlewatch
