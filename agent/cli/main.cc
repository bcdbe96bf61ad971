#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "cli/commands.h"
#include "common/notice.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

constexpr int kBadUsage = 2;

int Refuse(const std::string& message) {
  std::cerr << "throttlewatch: " << Printable(message) << '\n';
  return kBadUsage;
}

// CLI11 would repeat every stray argument, and one may be a credential that lost its quotes.
std::string Complaint(const CLI::App& program, const CLI::ParseError& error) {
  const std::vector<std::string> strays = program.remaining(true);
  if (error.get_name() != "ExtrasError" || strays.empty()) return error.what();
  for (const std::string& stray : strays) {
    if (stray.starts_with('-'))
      return "unknown flag " + stray.substr(0, stray.starts_with("--") ? stray.find('=') : 2);
  }
  return program.get_subcommands().empty() ? "unknown command " + strays.front()
                                           : "too many arguments";
}

int Main(int argc, char** argv) {
  CLI::App program("Turns API callers' logs into rate-limit metrics and alerts.", "throttlewatch");
  program.set_version_flag("--version", "throttlewatch " THROTTLEWATCH_VERSION);
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(30);
  ExitStatus status;
  const std::span<char*> command = CommandToExec({argv, argv + argc});
  AddRun(program);
  AddExec(program, command, status);
  AddCheck(program, status);
  AddReport(program);
  AddCompare(program, status);
  AddTrace(program, status);
  AddProbe(program, status);
  AddNotifyTest(program, status);
  program.footer(R"(Examples:
  throttlewatch check /var/log/myapp/api.log  see how a log would be read
  throttlewatch run '/var/log/myapp/*.log'    then see http://127.0.0.1:19429/metrics
  throttlewatch run --help                    a command's own flags

Exit status: 0 done, 1 a gate or check failed, 2 bad usage, config or input.)");
  try {
    program.parse(argc - static_cast<int>(command.size()), argv);
  } catch (const CLI::Success& help) {
    return program.exit(help);
  } catch (const CLI::ParseError& error) {
    const auto commands = program.get_subcommands();
    return Refuse(Complaint(program, error) + "; see `throttlewatch " +
                  (commands.empty() ? "" : commands.front()->get_name() + " ") + "--help`");
  }
  if (!program.get_subcommands().empty()) return status.code;
  std::cerr << program.help();
  return kBadUsage;
}

}  // namespace
}  // namespace throttlewatch

int main(int argc, char** argv) {
  try {
    return throttlewatch::Main(argc, argv);
  } catch (const std::exception& error) {
    return throttlewatch::Refuse(error.what());
  }
}
