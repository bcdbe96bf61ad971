#include "offline/check/check.h"

#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "cli/log_flags.h"
#include "common/glob.h"
#include "common/text.h"
#include "config/config.h"
#include "config/settings.h"
#include "http/tls.h"
#include "input/file/log_file.h"
#include "notify/receiver.h"
#include "offline/logs/log_reader.h"
#include "offline/print/json.h"
#include "offline/print/table.h"

namespace throttlewatch {
namespace {

struct CheckFlags {
  std::vector<std::string> files;
  std::string config_file;
  bool journal = false;
  bool json = false;
};

bool CheckLogs(const CheckFlags& flags, const Config& config) {
  std::vector<LogToRead> logs = FilesToRead(flags.files, config);
  if (flags.journal) AddJournalsToRead(config, kNoTime, logs);
  Survey survey = SurveyLogs(logs, config.tally, Now());
  survey.has_config = !flags.config_file.empty();
  std::cout << (flags.json ? CheckJson(survey) : CheckText(survey));
  return CheckPassed(survey);
}

// An input that matches nothing is no fault: the agent waits for its files.
void CheckConfig(const CheckFlags& flags, const Config& config) {
  if (flags.config_file.empty()) {
    throw UserError(
        "there is nothing to check: name a FILE, - for standard input, --journal or --config.file");
  }
  if (!config.web.certificate_file.empty()) {
    ServerTls(config.web.certificate_file, config.web.key_file);
  }
  if (!config.otlp_access.certificate_file.empty()) {
    ServerTls(config.otlp_access.certificate_file, config.otlp_access.key_file);
  }
  ReceiversTls(config.alerts);
  Table table({Table::kLeft, Table::kLeft});
  auto inputs = Json::array();
  for (const InputConfig& input : config.inputs) {
    if (input.pattern == kStdin) continue;
    uint64_t files = 0;
    for (const std::string& path : Expand(input.pattern, input.excludes).paths)
      files += StatFile(path) ? 1U : 0U;
    inputs.push_back({{"path", input.pattern}, {"files", files}});
    table.Add({input.pattern, files == 0 ? "no file yet" : Plural(files, "file")});
  }
  for (const JournalConfig& journal : config.journals) table.Add({journal.selection.Name(), ""});
  if (flags.json) {
    const Json out = {{"ok", true}, {"config_file", config.path}, {"inputs", inputs}};
    std::cout << JsonText(out);
  } else {
    std::cout << Printable(flags.config_file) << " is valid\n" << table.Render();
  }
}

}  // namespace

void AddCheck(CLI::App& program, ExitStatus& status) {
  const auto flags = std::make_shared<CheckFlags>();
  CLI::App& check =
      *program.add_subcommand("check", "Show how logs would be read, and what to log or set");
  check
      .add_option("FILE", flags->files,
                  "A path, a quoted glob, or - for standard input; may be gzip or zstd")
      ->type_name("");
  check
      .add_option("--config.file", flags->config_file,
                  "YAML config; with no FILE, only validate it")
      ->type_name("PATH");
  check.add_flag("--journal", flags->journal, "Read the systemd journal");
  check.add_flag("--json", flags->json, "Print JSON");
  check.footer(
      R"(It shows which formats and keys were read, what would be counted, and which uncounted
lines look like refusals. It tries each setting on a sample of the log before it suggests it.
It never prints a line of the log.

Examples:
  throttlewatch check /var/log/myapp/api.log
  throttlewatch check --journal
  throttlewatch check --config.file throttlewatch.yml

Exit status: 0 done, 1 nothing would be counted, 2 bad usage, config or input.)");
  check.callback([flags, &status] {
    const Config config = ReadConfig(flags->config_file);
    if (flags->files.empty() && !flags->journal) return CheckConfig(*flags, config);
    status.SetPassed(CheckLogs(*flags, config));
  });
}

}  // namespace throttlewatch
