#include "demo/agent_process.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "common/number.h"
#include "http/client.h"

namespace throttlewatch::demo {
namespace {

constexpr const char* kLogName = "clients.log";
constexpr std::chrono::milliseconds kChildPoll{10};

std::vector<std::string> PrepareAgent(const std::filesystem::path& folder) {
  std::ofstream(folder / kLogName).close();
  std::ofstream(folder / "agent.yml") << "alerts: {window: 30s, for: 2s, interval: 1s}\n";
  return {"run",        "--config.file=agent.yml",  "--web.listen-address=127.0.0.1:0",
          "--no-state", "--udp.listen-address=off", "--from-start",
          kLogName};
}

}  // namespace

uint64_t Scrape::Sum(std::string_view name, std::string_view service,
                     const std::vector<std::string>& labels) const {
  const std::string start = fmt::format("throttlewatch_{}{{", name);
  const std::string owner = fmt::format("service=\"{}\"", service);
  uint64_t sum = 0;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = TakeUntil(rest, '\n');
    const auto has = [line](const std::string& label) { return Contains(line, label); };
    if (line.starts_with(start) && has(owner) && std::all_of(labels.begin(), labels.end(), has)) {
      sum += static_cast<uint64_t>(ParseNumber(line.substr(line.rfind(' '))).value_or(0));
    }
  }
  return sum;
}

Counts Scrape::CountsOf(std::string_view service) const {
  return {.tasks_done = Sum("requests_total", service,
                            {fmt::format("api=\"{}\"", kCreateApi), "code=\"200\""}),
          .requests = Sum("requests_total", service),
          .rate_limited = Sum("rate_limited_total", service)};
}

AgentProcess::AgentProcess(const std::filesystem::path& folder)
    : folder_(folder),
      log_path_(folder / kLogName),
      process_(PrepareAgent(folder), folder / "agent.out") {
  constexpr std::string_view kMarker = "listening for HTTP on ";
  for (; url_.empty(); Pause(kChildPoll)) {
    RequireRunning();
    const std::string output = process_.Output();
    const size_t marker = output.find(kMarker);
    const size_t end = output.find('\n', marker);
    if (end != std::string::npos) url_ = output.substr(0, end).substr(marker + kMarker.size());
  }
  if (!url_.ends_with('/')) url_ += '/';
}

Scrape AgentProcess::Metrics() {
  HttpReply reply = Call({.url = ParseUrl(url_ + "metrics")});
  if (reply.status == 200) return Scrape(std::move(reply.body));
  RequireRunning();
  throw std::runtime_error(
      fmt::format("cannot read {}metrics: {}", url_,
                  reply.status == 0 ? reply.error : fmt::format("HTTP {}", reply.status)));
}

std::string AgentProcess::Report() const {
  ChildProcess report({"report", kLogName}, folder_ / "report.out");
  while (!report.Status()) Pause(kChildPoll);
  if (report.Status() != 0) throw std::runtime_error("the report failed: " + report.Output());
  return report.Output();
}

void AgentProcess::RequireRunning() {
  if (const auto status = process_.Status()) {
    throw std::runtime_error(
        fmt::format("the agent ended with status {}, and said: {}", *status, process_.Output()));
  }
}

}  // namespace throttlewatch::demo
