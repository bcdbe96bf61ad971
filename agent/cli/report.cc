#include "offline/report/report.h"

#include <filesystem>
#include <fstream>

#include "cli/commands.h"
#include "cli/log_flags.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

struct ReportFlags : LogFlags {
  std::string html;
};

// `--html *.log` would take the first log for the page's path, so only a page is overwritten.
void RequirePageOrNothing(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || path.ends_with(".html")) return;
  char first = '<';
  std::ifstream(path) >> first;
  if (first == '<') return;
  throw UserError(
      Say("--html would overwrite {}, which is not a page; write --html report.html", path));
}

void WritePage(const std::string& path, const std::string& html) {
  std::ofstream file(path, std::ios::binary);
  file << html;
  file.close();
  if (!file) throw UserError(Say("cannot write {}: {}", path, ErrorText(errno)));
}

}  // namespace

void AddReport(CLI::App& program) {
  const auto flags = std::make_shared<ReportFlags>();
  CLI::App& command = *program.add_subcommand(
      "report", "Explain the 429s in logs: findings, quotas, timeline and callers");
  flags->AddTo(command);
  command
      .add_option("--html", flags->html, "Also write one page with charts; - prints only the page")
      ->type_name("PATH");
  command.footer(R"(Examples:
  throttlewatch report '/var/log/myapp/api.log*'
  throttlewatch report --since 2h --html incident.html /var/log/myapp/api.log
  throttlewatch report --journal --since 1d
  throttlewatch report --since 1d --config.file /etc/throttlewatch/throttlewatch.yml

Exit status: 0 done, whatever it found; 2 bad usage, config or input.)");
  command.callback([flags] {
    if (flags->html == "-" && flags->json) throw UserError("choose one of --json and --html -");
    RequirePageOrNothing(flags->html);
    const Report report = MakeReport(flags->Request(), flags->config().alerts);
    if (flags->html == "-") return PrintResult(ReportHtml(report));
    if (!flags->html.empty()) WritePage(flags->html, ReportHtml(report));
    PrintResult(flags->json ? ReportJson(report) : ReportText(report));
  });
}

}  // namespace throttlewatch
