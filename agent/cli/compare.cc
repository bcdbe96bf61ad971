#include "offline/compare/compare.h"

#include "cli/commands.h"
#include "cli/log_flags.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

struct CompareFlags : LogFlags {
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::string split_at;
  std::string canary;
};

Comparison CompareByCanary(const CompareFlags& flags) {
  const size_t equals = flags.canary.find('=');
  Canary canary{"service", flags.canary};
  if (equals != std::string::npos) {
    canary = {flags.canary.substr(0, equals), flags.canary.substr(equals + 1)};
  }
  if (canary.label.empty() || canary.value.empty() || canary.label == "api") {
    throw UserError("--canary takes a service's name, or LABEL=VALUE such as version=2.1");
  }
  ReadRequest request = flags.Request();
  // A label that the config does not name is read from the key of that name.
  for (LogToRead& log : request.logs) {
    auto& labels = log.options.labels;
    if (canary.label == "service" || IsQuotaLabel(canary.label) || labels.contains(canary.label))
      continue;
    if (labels.size() == kMaxLabels) labels.erase(labels.begin());
    labels[canary.label] = canary.label;
  }
  return CompareCanary(request, canary);
}

// "yesterday.log" and "today.log" are one service at two times, so they are not named by their
// files.
Comparison CompareFiles(const CompareFlags& flags, const std::vector<std::string>& before,
                        const std::vector<std::string>& after) {
  std::array requests = {flags.Request(before), flags.Request(after)};
  for (ReadRequest& request : requests) {
    for (LogToRead& log : request.logs) log.names.file.clear();
  }
  return CompareLogs(requests[0], requests[1]);
}

Comparison CompareAsAsked(const CompareFlags& flags) {
  const bool sets = !flags.before.empty() || !flags.after.empty();
  const int ways =
      (sets ? 1 : 0) + (flags.split_at.empty() ? 0 : 1) + (flags.canary.empty() ? 0 : 1);
  if (ways == 0 && flags.files.size() == 2) {
    return CompareFiles(flags, {flags.files[0]}, {flags.files[1]});
  }
  if (ways != 1 || (sets ? flags.before.empty() || flags.after.empty() || !flags.files.empty()
                         : flags.files.empty() && flags.config_file.empty() && !flags.journal)) {
    throw UserError(
        "say what to compare in one way: --before FILE... --after FILE..., or --split-at TIME "
        "FILE..., or --canary NAME FILE...");
  }
  if (sets) return CompareFiles(flags, flags.before, flags.after);
  if (!flags.canary.empty()) return CompareByCanary(flags);
  const ReadRequest request = flags.Request();
  return CompareAt(request, ParseMomentFlag("--split-at", flags.split_at, request.now));
}

}  // namespace

void AddCompare(CLI::App& program, ExitStatus& status) {
  const auto flags = std::make_shared<CompareFlags>();
  CLI::App& command =
      *program.add_subcommand("compare", "Set before against after, or a canary against the rest");
  command.add_option("--before", flags->before, "The logs from before")->type_name("FILE");
  command.add_option("--after", flags->after, "The logs from after")->type_name("FILE");
  command
      .add_option("--split-at", flags->split_at, "Split the FILEs at this time, or this long ago")
      ->type_name("TIME");
  command.add_option("--canary", flags->canary, "A service, or LABEL=VALUE, against the rest")
      ->type_name("NAME");
  flags->AddTo(command);
  command.footer(R"(Examples:
  throttlewatch compare yesterday.log today.log
  throttlewatch compare --before 'old/*.log' --after 'new/*.log'
  throttlewatch compare --split-at 2027-01-02T02:00:00Z api.log
  throttlewatch compare --canary version=2.1 --since 15m api.log

Exit status: 0 no regression, 1 a regression, 2 too little data, or bad usage, config or input.)");
  command.callback([flags, &status] {
    const Comparison comparison = CompareAsAsked(*flags);
    PrintResult(flags->json ? ComparisonJson(comparison) : ComparisonText(comparison));
    status.SetPassed(comparison.judgement == Judgement::kSame);
    if (comparison.judgement == Judgement::kTooLittleData) {
      throw UserError("too little data to rule out a regression");
    }
  });
}

}  // namespace throttlewatch
