// Each command adds itself to the program's parser, and runs as its callback.
#pragma once

#include <CLI/App.hpp>
#include <span>

namespace throttlewatch {

// 2, for bad usage, config or input, comes of a UserError.
struct ExitStatus {
  int code = 0;

  void SetPassed(bool passed) { code = passed ? 0 : 1; }
};

// `exec` has a whole command line after its "--", which the parser must not see.
std::span<char*> CommandToExec(std::span<char*> arguments);

void AddRun(CLI::App& program);
void AddExec(CLI::App& program, std::span<char*> command, ExitStatus& status);
void AddCheck(CLI::App& program, ExitStatus& status);
void AddReport(CLI::App& program);
void AddCompare(CLI::App& program, ExitStatus& status);
void AddTrace(CLI::App& program, ExitStatus& status);
void AddProbe(CLI::App& program, ExitStatus& status);
void AddNotifyTest(CLI::App& program, ExitStatus& status);

}  // namespace throttlewatch
