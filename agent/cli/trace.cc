#include "offline/trace/trace.h"

#include "cli/commands.h"
#include "cli/log_flags.h"

namespace throttlewatch {
namespace {

struct TraceFlags : LogFlags {
  std::string request_id;
};

}  // namespace

void AddTrace(CLI::App& program, ExitStatus& status) {
  const auto flags = std::make_shared<TraceFlags>();
  CLI::App& command = *program.add_subcommand("trace", "List every attempt of one call");
  command.add_option("REQUEST_ID", flags->request_id, "The call's id, in full")
      ->type_name("")
      ->required();
  flags->AddTo(command);
  command.footer(R"(Example:
  throttlewatch trace req_8f3a2c '/var/log/myapp/api.log*'

Exit status: 0 found, 1 not found, 2 bad usage, config or input.)");
  command.callback([flags, &status] {
    if (flags->request_id.empty()) throw UserError("expected a request id, not an empty text");
    const Trace trace = MakeTrace(flags->Request(), flags->request_id);
    PrintResult(flags->json ? TraceJson(trace) : TraceText(trace));
    status.SetPassed(!trace.steps.empty());
  });
}

}  // namespace throttlewatch
