// Which input the ingest thread is working on, so that another thread can name it if that work
// never ends, as on a dead network mount. Any thread may use it.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace throttlewatch {

class Activity {
 public:
  // No healthy step of reading takes this long.
  static constexpr std::chrono::seconds kStuckAfter{10};

  void Begin(const std::string& input) {
    const std::lock_guard lock(mutex_);
    input_ = input;
    since_ = Clock::now();
  }

  void End() {
    const std::lock_guard lock(mutex_);
    input_.clear();
  }

  // The input, if one step of work on it has lasted for `span`. Otherwise empty.
  std::string StuckInput(std::chrono::milliseconds span = kStuckAfter) const {
    const std::lock_guard lock(mutex_);
    return Clock::now() - since_ >= span ? input_ : "";
  }

 private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  std::string input_;
  Clock::time_point since_;
};

}  // namespace throttlewatch
