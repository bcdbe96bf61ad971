#include "daemon/log.h"

#include <fmt/format.h>
#include <poll.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "common/json_line.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

spdlog::level::level_enum LibraryLevel(Level level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

// A pipe with any room takes 4 KiB without blocking, which leaves some for the prefix and escapes.
constexpr size_t kMaxMessageBytes = 3000;
constexpr int kReaderPatienceMs = 200;

bool HasRoom(int patience_ms) {
  pollfd output{STDERR_FILENO, POLLOUT, 0};
  return poll(&output, 1, patience_ms) != 0;
}

}  // namespace

Log::Log(const LogOptions& options)
    : text_(std::make_shared<spdlog::logger>(
          "text", std::make_shared<spdlog::sinks::stderr_color_sink_mt>())),
      json_(std::make_shared<spdlog::logger>("json",
                                             std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  // The journal has its own times.
  const bool in_journal = std::getenv("JOURNAL_STREAM") != nullptr && isatty(STDERR_FILENO) == 0;
  text_->set_pattern(in_journal ? "%l: %v" : "%Y-%m-%dT%T.%eZ %^%l%$: %v",
                     spdlog::pattern_time_type::utc);
  json_->set_pattern(R"({"ts":"%Y-%m-%dT%T.%eZ","level":"%l","msg":%v})",
                     spdlog::pattern_time_type::utc);
  SetOptions(options);
}

void Log::SetOptions(const LogOptions& options) {
  text_->set_level(LibraryLevel(options.level));
  json_->set_level(LibraryLevel(options.level));
  use_json_ = options.json;
}

void Log::Write(Level level, const std::string& message) {
  if (!text_->should_log(LibraryLevel(level))) return;
  const std::lock_guard lock(writing_);
  if (dropped_ > 0 && HasRoom(0)) {
    Print(Level::kWarning,
          fmt::format("dropped {} messages, because standard error was not being read",
                      std::exchange(dropped_, 0)));
  }
  if (dropped_ > 0 || !HasRoom(kReaderPatienceMs)) {
    ++dropped_;
    return;
  }
  Print(level, CutUtf8(Printable(message), kMaxMessageBytes));
}

void Log::Print(Level level, std::string_view printable) {
  if (!use_json_) return text_->log(LibraryLevel(level), spdlog::string_view_t(printable));
  const std::string quoted = OneLineJson(nlohmann::json(printable));
  json_->log(LibraryLevel(level), spdlog::string_view_t(quoted));
}

}  // namespace throttlewatch
