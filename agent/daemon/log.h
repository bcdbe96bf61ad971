// The agent's own log, on standard error. Any thread may write to it. If nobody reads it,
// messages are dropped, so that it holds up no thread.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "config/config.h"

namespace spdlog {
class logger;
}  // namespace spdlog

namespace throttlewatch {

class Log {
 public:
  explicit Log(const LogOptions& options);

  void SetOptions(const LogOptions& options);
  void Write(Level level, const std::string& message);

  // It must not outlive the log.
  NoticeSink Sink() {
    return [this](Level level, const std::string& message) { Write(level, message); };
  }

 private:
  void Print(Level level, std::string_view printable);

  std::shared_ptr<spdlog::logger> text_;
  std::shared_ptr<spdlog::logger> json_;
  std::atomic<bool> use_json_ = false;
  std::mutex writing_;
  uint64_t dropped_ = 0;  // in a row; guarded by writing_
};

}  // namespace throttlewatch
