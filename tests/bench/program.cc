#include "bench/program.h"

#include <fmt/format.h>

#include <array>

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

test::Arguments AgentCommand(const std::string& executable, const Site& site,
                             const Workload& workload) {
  test::Arguments command = {
      executable, "run", fmt::format("--web.listen-address=127.0.0.1:{}", site.http_port),
      "--udp.listen-address=" + (workload.udp ? fmt::format("127.0.0.1:{}", site.udp_port) : "off"),
      workload.state ? "--state-dir=" + site.dir / "state" : "--no-state"};
  if (!workload.udp) command.push_back(site.Logs(workload.files));
  if (!workload.otlp.empty()) {
    command.push_back(fmt::format("--otlp.listen-address=127.0.0.1:{}", site.otlp_port));
  }
  if (workload.callers > 0) {
    const std::string config = site.dir / "config.yml";
    test::WriteFile(config, fmt::format("limits:\n  callers: {0}\n  callers_per_service: {0}\n",
                                        workload.callers));
    command.push_back("--config.file=" + config);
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
  const Shape shape = workload.shape;
  const bool prefixed = shape == Shape::kCri || shape == Shape::kSyslog;
  const test::LabelSet variables = {
      {"HTTP_PORT", std::to_string(site.http_port)},
      {"UDP_PORT", std::to_string(site.udp_port)},
      {"LOGS", site.Logs(workload.files)},
      {"DB", site.dir / "offsets.db"},
      {"PARSERS", PeerFile("fluent-bit/parsers.conf")},
      {"PARSER", !prefixed ? "json" : (shape == Shape::kCri ? "cri" : "syslog")},
      // Polling is the cheaper: by half on 1,000 files, and tenfold on a trickle.
      {"INOTIFY", workload.prompt ? "on" : "off"},
      // It allocates this much for each file.
      {"CHUNK", workload.files == 1 ? "1M" : "128K"},
  };
  std::vector<std::string> pieces = {"service", workload.udp ? "udp" : "tail",
                                     shape == Shape::kNested ? "nested-keys" : "native-keys"};
  if (prefixed || shape == Shape::kDocker) pieces.push_back("unwrap");
  pieces.push_back("count");

  std::string config;
  for (const auto& [name, value] : variables) config += fmt::format("@SET {}={}\n", name, value);
  for (const auto& piece : pieces)
    config += test::ReadFile(PeerFile("fluent-bit/" + piece + ".conf"));
  test::WriteFile(site.dir / "fluent-bit.conf", config);
  return {executable, "--config", site.dir / "fluent-bit.conf"};
}

Counts MtailCounts(std::string_view page) {
  return {.requests = Whole(page, "api_requests_total"),
          .refusals = Whole(page, "api_requests_total", {{"status", "429"}}),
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
          "--progs=" + PeerFile("job.mtail"),
          "--logs=" + site.Logs(workload.files)};
}

}  // namespace

const ProgramTraits& TraitsOf(Program program) {
  // In the order of Program.
  static const auto programs = std::to_array<ProgramTraits>({
      {"throttlewatch", test::BuiltPath("throttlewatch"), AgentCommand, "/-/ready", 100ms, 50ms,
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
