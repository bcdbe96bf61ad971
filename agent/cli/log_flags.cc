#include "cli/log_flags.h"

#include <sys/resource.h>
#include <unistd.h>

#include <iostream>

#include "common/glob.h"
#include "config/input_finder.h"
#include "config/settings.h"
#include "input/file/log_file.h"
#include "input/file/path_names.h"
#include "offline/logs/log_reader.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

// One line on standard error, which appears only if reading takes a while, and is wiped afterwards.
class ProgressLine {
 public:
  ~ProgressLine() {
    if (shown_) std::cerr << "\r\033[K";
  }

  void Show(uint64_t done, uint64_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < std::chrono::milliseconds(250)) return;
    last_ = now;
    shown_ = true;
    std::string text = "\r\033[Kreading";
    if (done > 0) text += Say(": {} MB", Amount(Real(done) / 1e6));
    if (total > 0) text += Say(", {}%", std::min<uint64_t>(100, 100 * done / total));
    std::cerr << text;
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

// A merge has all its logs open at once.
void AllowAllOpenFiles() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void LogFlags::AddTo(CLI::App& command) {
  command
      .add_option("--since", since, "From this time (2027-01-02T02:00:00Z), or this long ago (2h)")
      ->type_name("TIME");
  command.add_option("--until", until, "Up to this time, or this long ago")->type_name("TIME");
  command
      .add_option("--config.file", config_file, "YAML config; with no FILE, its inputs are read")
      ->type_name("PATH");
  command.add_flag("--journal", journal, "Read the systemd journal");
  command.add_flag("--json", json, "Print JSON");
  command
      .add_option("FILE", files,
                  "A path, a quoted glob, or - for standard input; may be gzip or zstd")
      ->type_name("");
}

const Config& LogFlags::config() const {
  if (!config_) config_ = ReadConfig(config_file);
  return *config_;
}

std::vector<std::string> LogFlags::InputsWithFiles() const {
  std::vector<std::string> patterns;
  for (const InputConfig& input : config().inputs) {
    // The agent waits for an input that has no file yet, so that is no fault here either.
    const bool has_file =
        std::ranges::any_of(Expand(input.pattern, input.excludes).paths,
                            [](const std::string& path) { return StatFile(path).has_value(); });
    if (input.pattern == kStdin || has_file) patterns.push_back(input.pattern);
  }
  if (!patterns.empty() || !config().journals.empty()) return patterns;
  throw UserError(
      config().inputs.empty()
          ? "FILE is required, unless there is --journal, or --config.file names the inputs"
          : "none of the config's inputs has a file yet; name a FILE");
}

ReadRequest LogFlags::Request() const {
  const bool reads_inputs = files.empty() && !journal;
  ReadRequest request = Request(reads_inputs ? InputsWithFiles() : files);
  if (journal || (reads_inputs && !config().journals.empty())) {
    AddJournalsToRead(config(), request.since, request.logs);
  }
  return request;
}

std::vector<LogToRead> FilesToRead(const std::vector<std::string>& patterns, const Config& config) {
  std::vector<LogToRead> logs;
  const InputFinder inputs(config);
  for (const FoundLog& log : FindLogs(patterns, PrintNotice)) {
    const std::string pattern = AbsolutePath(log.pattern);
    const auto own = std::ranges::find(config.inputs, pattern, &InputConfig::pattern);
    const bool is_excluded = own != config.inputs.end() && inputs.Naming(log.path) == nullptr &&
                             MatchesAnyGlob(own->excludes, AbsolutePath(log.path));
    if (is_excluded) continue;
    const InputConfig* input = inputs.For(log.path);
    logs.push_back({log.path, input != nullptr ? input->pattern : pattern,
                    input != nullptr ? input->decode : config.defaults, NamesOfLog(log.path)});
  }
  return logs;
}

void AddJournalsToRead(const Config& config, Time since, std::vector<LogToRead>& logs) {
  for (JournalConfig& journal : JournalsToRead(config)) {
    journal.selection.since = since;
    const std::string name = journal.selection.Name();
    logs.push_back({name, name, journal.decode, {}, journal.selection});
  }
}

ReadRequest LogFlags::Request(const std::vector<std::string>& patterns) const {
  const Config& config = this->config();
  ReadRequest request{.tally = config.tally, .now = Now()};
  if (!since.empty()) request.since = ParseMomentFlag("--since", since, request.now);
  if (!until.empty()) request.until = ParseMomentFlag("--until", until, request.now);
  if (request.since >= request.until) throw UserError("--since must come before --until");
  request.logs = FilesToRead(patterns, config);
  AllowAllOpenFiles();
  if (isatty(STDERR_FILENO) != 0) {
    request.progress = [line = std::make_shared<ProgressLine>()](uint64_t done, uint64_t total) {
      line->Show(done, total);
    };
  }
  return request;
}

void PrintNotice(Level /*level*/, const std::string& message) {
  std::cerr << "throttlewatch: " << Printable(message) << '\n';
}

Time ParseMomentFlag(std::string_view flag, const std::string& text, Time now) {
  if (const auto stamp = ParseStamp(text)) return stamp->at;
  // "02:00:00" is a span to ParseSpan, but a person would mean a time of day.
  const auto ago = Contains(text, ":") ? std::nullopt : ParseSpan(text);
  if (ago) return now - FromSeconds(*ago);
  throw UserError(
      Say("{}: cannot read \"{}\"; write a time such as 2027-01-02T02:00:00Z, or a span such as 2h",
          flag, text));
}

void PrintResult(const std::string& text) {
  if (!(std::cout << text << std::flush)) {
    throw UserError("cannot write to standard output: " + ErrorText(errno));
  }
}

}  // namespace throttlewatch
