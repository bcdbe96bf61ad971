// The flags that `report`, `compare` and `trace` share, and the reading that they ask for.
#pragma once

#include <CLI/App.hpp>

#include "config/config.h"
#include "offline/logs/merge.h"

namespace throttlewatch {

struct LogFlags {
  void AddTo(CLI::App& command);

  // Throws UserError.
  const Config& config() const;

  // Throws UserError. While the request or a copy lasts, a terminal is shown its progress. The
  // first is for the FILE arguments and --journal, or with neither, the config's inputs.
  ReadRequest Request() const;
  ReadRequest Request(const std::vector<std::string>& patterns) const;

  std::vector<std::string> files;
  std::string config_file;
  std::string since;
  std::string until;
  bool journal = false;
  bool json = false;

 private:
  std::vector<std::string> InputsWithFiles() const;

  mutable std::optional<Config> config_;  // read when it is first needed
};

// The logs that these name, each with the options of the input that it belongs to. Throws
// UserError.
std::vector<LogToRead> FilesToRead(const std::vector<std::string>& patterns, const Config& config);
void AddJournalsToRead(const Config& config, Time since, std::vector<LogToRead>& logs);

// A date and time, or a span before `now`. Throws UserError.
Time ParseMomentFlag(std::string_view flag, const std::string& text, Time now);

// Throws UserError if standard output does not take it all.
void PrintResult(const std::string& text);

// On standard error.
void PrintNotice(Level level, const std::string& message);

}  // namespace throttlewatch
