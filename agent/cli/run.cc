#include <memory>

#include "cli/commands.h"
#include "daemon/agent.h"

namespace throttlewatch {

void AddRun(CLI::App& program) {
  const auto flags = std::make_shared<Flags>();
  CLI::App& run =
      *program.add_subcommand("run", "Follow logs and receive datagrams; serve metrics and alerts");
  run.add_option("FILE", flags->files, "A path, a quoted glob, or - for standard input")
      ->type_name("");
  run.add_flag("--journal", flags->journal, "Follow the systemd journal");
  run.add_option("--config.file", flags->config_file, "YAML config; a flag wins over it")
      ->type_name("PATH");
  run.add_option("--web.listen-address", flags->web_address,
                 "Where to serve HTTP (default 127.0.0.1:19429)")
      ->type_name("ADDR");
  run.add_option("--udp.listen-address", flags->udp_address,
                 "Where to receive events, or off (default 127.0.0.1:19429)")
      ->type_name("ADDR");
  run.add_option("--otlp.listen-address", flags->otlp_address,
                 "Where to receive OTLP over HTTP, such as 127.0.0.1:4318 (default off)")
      ->type_name("ADDR");
  CLI::Option* directory = run.add_option("--state-dir", flags->state_directory,
                                          "Where to keep offsets and counters (default "
                                          "$STATE_DIRECTORY, or under $XDG_STATE_HOME)")
                               ->type_name("PATH");
  run.add_flag("--no-state", flags->no_state, "Keep nothing across restarts")->excludes(directory);
  run.add_flag("--from-start", flags->from_start,
               "Count the lines that files already have, where no position is saved");
  run.add_option("--log.level", flags->log_level, "debug, info, warn or error (default info)")
      ->type_name("LEVEL");
  run.add_option("--log.format", flags->log_format, "text or json (default text)")
      ->type_name("FORMAT");
  run.footer(R"(Examples:
  throttlewatch run '/var/log/myapp/*.log'
  throttlewatch run --journal
  throttlewatch run --config.file throttlewatch.yml --web.listen-address :19429)");
  run.callback([flags] { RunAgent(*flags); });
}

}  // namespace throttlewatch
