// The real agent as a child, following the clients' log, and what its /metrics says. Only the main
// thread calls it. Failures throw std::runtime_error.
#pragma once

#include "demo/story.h"
#include "demo/system.h"

namespace throttlewatch::demo {

class Scrape {
 public:
  explicit Scrape(std::string text) : text_(std::move(text)) {}

  // Of the service's series of that name which have all these labels, written as `key="value"`.
  uint64_t Sum(std::string_view name, std::string_view service,
               const std::vector<std::string>& labels = {}) const;

  Counts CountsOf(std::string_view service) const;

 private:
  std::string text_;
};

class Watcher {
 public:
  // Returns once the agent is listening.
  explicit Watcher(const std::filesystem::path& folder);

  const std::string& url() const { return url_; }
  const std::string& log_path() const { return log_path_; }

  Scrape Metrics();

  // What `throttlewatch report` says of the log.
  std::string Report() const;

 private:
  void RequireRunning();

  const std::filesystem::path folder_;
  const std::string log_path_;
  Child agent_;
  std::string url_;
};

}  // namespace throttlewatch::demo
