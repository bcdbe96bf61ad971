#include "bench/program.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <map>

#include "support/samples.h"

namespace throttlewatch::bench {
namespace {

using namespace std::chrono_literals;

// Parses the one metric's lines only, because a page can hold half a million.
test::Samples Series(std::string_view page, std::string_view name) {
  const std::string start = fmt::format("\n{}", name);
  std::string lines;
  if (page.starts_with(name)) lines = page.substr(0, page.find('\n') + 1);
  for (size_t at = page.find(start); at != page.npos; at = page.find(start, at + 1)) {
    lines += page.substr(at + 1, page.find('\n', at + 1) - at);
  }
  return test::ParseExposition(lines);
}

int64_t Whole(std::string_view page, std::string_view name, const test::LabelSet& labels = {}) {
  return static_cast<int64_t>(Series(page, name).Sum(name, labels).value_or(0));
}

std::string PeerFile(std::string_view name) {
  return test::SourcePath(fmt::format("tests/bench/peers/{}", name));
}

// How the peers read one shape of log.
struct PeerJob {
  std::string mtail_program;
  std::string parser;               // Fluent Bit's; empty for none
  std::vector<std::string> pieces;  // of Fluent Bit's config, after its input
};

PeerJob PeerJobOf(Shape shape) {
  static const std::map<Shape, PeerJob> jobs = {
      {Shape::kNative, {"json", "json", {"native-keys", "count"}}},
      {Shape::kLong, {"json", "json", {"native-keys", "count"}}},
      {Shape::kNested, {"", "json", {"nested-keys", "count"}}},
      {Shape::kDocker, {"", "json", {"native-keys", "unwrap", "count"}}},
      {Shape::kCri, {"json", "cri", {"native-keys", "unwrap", "count"}}},
      {Shape::kSyslog, {"json", "syslog", {"native-keys", "unwrap", "count"}}},
      {Shape::kLogfmt, {"logfmt", "logfmt", {"count-requests"}}},
      {Shape::kHttpx, {"httpx", "httpx", {"count-requests"}}},
      {Shape::kHaproxy, {"haproxy", "haproxy", {"count-requests"}}},
      {Shape::kText, {"text", "", {"count-refusals"}}},
      {Shape::kCriText, {"text", "", {"count-refusals"}}},
  };
  return jobs.at(shape);
}

// Formats of the kinds that users write. None has `contains`, which is optional.
std::string UserFormats(int count) {
  constexpr auto kKinds = std::to_array<std::string_view>({
      R"(match: 'shop{0}: [A-Z]+ (?P<url>\S+) \[(?P<status>\d+)\]')",
      R"(match: '(?i)vendor {0} (?:refused|turned down) the call', set: {{event: rate_limit_hit}})",
      R"(match: '^\S+ (?P<api>\w+) answered with code (?P<status>\d+) on line {0}')",
      R"(when: {{errcode: '450{0}'}}, set: {{event: rate_limit_hit}})",
      R"(when: {{vendor{0}_result: busy}}, set: {{event: rate_limit_hit}})",
  });
  std::string config = "formats:\n";
  for (int i = 0; i < count; ++i) {
    config += fmt::format("  - {{name: mine-{}, {}}}\n", i,
                          fmt::format(fmt::runtime(kKinds[i % kKinds.size()]), i));
  }
  return config;
}

std::string AgentConfig(const Site& site, const Workload& workload) {
  std::string config;
  if (workload.callers > 0) {
    config += fmt::format("limits: {{callers: {0}, callers_per_service: {0}}}\n", workload.callers);
  }
  if (workload.user_formats > 0) config += UserFormats(workload.user_formats);
  if (workload.journal) {
    std::filesystem::create_directory(site.Journal());
    config += fmt::format("inputs: [{{journal: {{directory: '{}'}}}}]\n", site.Journal());
  }
  return config;
}

test::Arguments AgentCommand(const std::string& executable, const Site& site,
                             const Workload& workload) {
  test::Arguments command = {
      executable, "run", fmt::format("--web.listen-address=127.0.0.1:{}", site.http_port),
      "--udp.listen-address=" + (workload.udp ? fmt::format("127.0.0.1:{}", site.udp_port) : "off"),
      workload.state ? "--state-dir=" + site.dir / "state" : "--no-state"};
  if (workload.journal) command.emplace_back("--from-start");
  if (!workload.udp && !workload.journal) command.push_back(site.Logs(workload.files));
  if (!workload.otlp.empty()) {
    command.push_back(fmt::format("--otlp.listen-address=127.0.0.1:{}", site.otlp_port));
  }
  if (const std::string config = AgentConfig(site, workload); !config.empty()) {
    test::WriteFile(site.dir / "config.yml", config);
    command.push_back("--config.file=" + site.dir / "config.yml");
  }
  return command;
}

Counts AgentCounts(std::string_view page) {
  return {.requests = Whole(page, "throttlewatch_requests_total"),
          .refusals = Whole(page, "throttlewatch_rate_limited_total"),
          .retries = Whole(page, "throttlewatch_retries_total"),
          .cache_lookups = Whole(page, "throttlewatch_cache_requests_total"),
          .malformed = Whole(page, "throttlewatch_lines_total", {{"result", "malformed"}})};
}

test::Arguments FluentBitCommand(const std::string& executable, const Site& site,
                                 const Workload& workload) {
  const PeerJob job = PeerJobOf(workload.shape);
  const test::LabelSet variables = {
      {"HTTP_PORT", std::to_string(site.http_port)},
      {"UDP_PORT", std::to_string(site.udp_port)},
      {"LOGS", site.Logs(workload.files)},
      {"DB", site.dir / "offsets.db"},
      {"PARSERS", PeerFile("fluent-bit/parsers.conf")},
      {"PARSER", job.parser.empty() ? "none" : job.parser},
      // Polling is the cheaper: by half on 1,000 files, and tenfold on a trickle.
      {"INOTIFY", workload.prompt ? "on" : "off"},
      // It allocates this much for each file.
      {"CHUNK", workload.files == 1 ? "1M" : "128K"},
  };
  std::vector<std::string> pieces = {"service", workload.udp ? "udp" : "tail"};
  if (!job.parser.empty()) pieces.emplace_back("parse");
  pieces.insert(pieces.end(), job.pieces.begin(), job.pieces.end());

  std::string config;
  for (const auto& [name, value] : variables) config += fmt::format("@SET {}={}\n", name, value);
  for (const auto& piece : pieces)
    config += test::ReadFile(PeerFile("fluent-bit/" + piece + ".conf"));
  test::WriteFile(site.dir / "fluent-bit.conf", config);
  return {executable, "--config", site.dir / "fluent-bit.conf"};
}

Counts MtailCounts(std::string_view page) {
  const int64_t in_text = Whole(page, "api_refusals_total");
  return {.requests = in_text + Whole(page, "api_requests_total"),
          .refusals = in_text + Whole(page, "api_requests_total", {{"status", "429"}}),
          .retries = Whole(page, "api_retries_total"),
          .cache_lookups = Whole(page, "api_cache_total")};
}

Counts FluentBitCounts(std::string_view page) {
  Counts counts = MtailCounts(page);
  counts.retries = Whole(page, "api_requests_total", {{"attempt", "2"}});
  return counts;
}

// One thread is its cheapest in CPU time.
test::Arguments MtailCommand(const std::string& executable, const Site& site,
                             const Workload& workload) {
  return {"env",
          "GOMAXPROCS=1",
          executable,
          "--logtostderr",
          "--address=127.0.0.1",
          fmt::format("--port={}", site.http_port),
          "--progs=" + PeerFile("mtail/" + PeerJobOf(workload.shape).mtail_program + ".mtail"),
          "--logs=" + site.Logs(workload.files)};
}

}  // namespace

const ProgramTraits& TraitsOf(Program program) {
  // In the order of Program.
  static const auto programs = std::to_array<ProgramTraits>({
      {"throttlewatch", test::BuiltPath("throttlewatch"), AgentCommand, "/-/ready", 100ms, 50ms,
       AgentCounts},
      {"the plain build", THROTTLEWATCH_PLAIN_BUILD, AgentCommand, "/-/ready", 100ms, 50ms,
       AgentCounts},
      {"Fluent Bit", "fluent-bit", FluentBitCommand, "/metrics", 1000ms, 300ms, FluentBitCounts},
      {"mtail", "mtail", MtailCommand, "/metrics", 250ms, 300ms, MtailCounts},
  });
  return programs.at(static_cast<size_t>(program));
}

bool IsInstalled(Program program) {
  return test::RunCommand({"sh", "-c", R"(command -v "$0")", TraitsOf(program).executable})
             .status == 0;
}

std::string VersionOf(Program program) {
  const std::string text = test::RunCommand({TraitsOf(program).executable, "--version"}).out;
  const size_t start = text.find_first_of("0123456789");
  if (start == text.npos) return "unknown version";
  return text.substr(start, text.find_first_of(" \n", start) - start);
}

double Total(std::string_view page, std::string_view name) {
  return Series(page, name).Sum(name).value_or(0);
}

}  // namespace throttlewatch::bench
