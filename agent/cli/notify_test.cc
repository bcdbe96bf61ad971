#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "config/config.h"
#include "notify/receiver.h"
#include "offline/print/table.h"

namespace throttlewatch {
namespace {

struct NotifyTestFlags {
  std::string config_file = "/etc/throttlewatch/throttlewatch.yml";
  bool json = false;
};

bool NotifyTest(const NotifyTestFlags& flags) {
  const Config config = ReadConfig(flags.config_file);
  if (config.alerts.receivers.empty()) {
    throw UserError(flags.config_file + " names no receiver; add one under alerts.notify");
  }
  bool all_taken = true;
  Table table({Table::kLeft, Table::kLeft, Table::kLeft});
  auto list = nlohmann::ordered_json::array();
  for (const TestResult& result : SendTestMessages(config.alerts)) {
    const bool taken = result.error.empty();
    all_taken = all_taken && taken;
    table.Add({result.receiver, taken ? "ok" : "FAILED",
               taken ? "HTTP " + std::to_string(result.status) : result.error});
    list.push_back({{"name", result.receiver},
                    {"ok", taken},
                    {"status", result.status},
                    {"error", result.error}});
  }
  std::cout << (flags.json
                    ? nlohmann::ordered_json{{"ok", all_taken}, {"receivers", list}}.dump(2) + '\n'
                    : table.Render());
  return all_taken;
}

}  // namespace

void AddNotifyTest(CLI::App& program, ExitStatus& status) {
  const auto flags = std::make_shared<NotifyTestFlags>();
  CLI::App& command = *program.add_subcommand(
      "notify-test", "Send each receiver a test message, and show its answer");
  command
      .add_option("--config.file", flags->config_file,
                  "YAML config (default " + flags->config_file + ")")
      ->type_name("PATH");
  command.add_flag("--json", flags->json, "Print JSON");
  command.footer("Exit status: 0 all took it, 1 one did not, 2 bad usage or config.");
  command.callback([flags, &status] { status.SetPassed(NotifyTest(*flags)); });
}

}  // namespace throttlewatch
