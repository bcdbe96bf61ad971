// The demo's two clients, which get the same tasks at the same times. Each starts its threads in
// its constructor and stops them in its destructor. Only the thread that created a client calls it.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "demo/settings.h"
#include "throttlewatch/client.h"

namespace throttlewatch::demo {

// Releases the tasks at a steady kTasksPerSecond. Any thread may call it.
class Arrivals {
 public:
  explicit Arrivals(int tasks) : tasks_(tasks) {}

  // Waits until the next task is due, and returns its number. Returns nothing after the last.
  std::optional<int> Next();
  void Cancel() { next_ = tasks_; }

 private:
  const int tasks_;
  const Time start_ = client::SystemClock().Now();
  std::atomic<int> next_ = 0;
};

// Caches nothing, and retries immediately after a refusal.
class NaiveClient {
 public:
  NaiveClient(int tasks, const std::string& provider_url, const std::string& log_path);
  ~NaiveClient();

  bool finished() const { return working_ == 0; }

 private:
  bool CallWithRetries(std::string_view api, int task);

  const std::string url_;
  client::Events events_;
  Arrivals arrivals_;
  std::atomic<int> working_;
  std::vector<std::jthread> threads_;
};

// Caches its look-ups, and sends through a paced queue. It is never told the limit.
class ResilientClient {
 public:
  ResilientClient(int tasks, const std::string& provider_url, const std::string& log_path);
  ~ResilientClient();

  bool finished() const { return finished_; }
  size_t backlog() const { return queue_.backlog(); }

 private:
  void Work();

  const std::string url_;
  client::Events events_;
  Arrivals arrivals_;
  client::Cache<int, std::string> customers_;
  client::PacedQueue queue_;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace throttlewatch::demo
