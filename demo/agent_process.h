// Runs the real agent as a child process that follows the clients' log, and reads its /metrics.
// Only the main thread calls it. Failures throw std::runtime_error.
#pragma once

#include "demo/settings.h"
#include "demo/system.h"

namespace throttlewatch::demo {

class Scrape {
 public:
  explicit Scrape(std::string text) : text_(std::move(text)) {}

  // Sums the series of metric `name` that belong to `service` and have all of `labels`. Each label
  // is written as `key="value"`.
  uint64_t Sum(std::string_view name, std::string_view service,
               const std::vector<std::string>& labels = {}) const;

  Counts CountsOf(std::string_view service) const;

 private:
  std::string text_;
};

class AgentProcess {
 public:
  // Returns once the agent is listening.
  explicit AgentProcess(const std::filesystem::path& folder);

  const std::string& url() const { return url_; }
  const std::string& log_path() const { return log_path_; }

  Scrape Metrics();

  // Runs `throttlewatch report` on the log, and returns its output.
  std::string Report() const;

 private:
  void RequireRunning();

  const std::filesystem::path folder_;
  const std::string log_path_;
  ChildProcess process_;
  std::string url_;
};

}  // namespace throttlewatch::demo
