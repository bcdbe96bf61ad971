#include "daemon/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "common/text.h"

namespace throttlewatch {
namespace {

spdlog::level::level_enum LibraryLevel(Level level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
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
  const std::string printable = Printable(message);
  if (!use_json_) return text_->log(LibraryLevel(level), spdlog::string_view_t(printable));
  // With control characters already spelt out, only quotes and backslashes need escaping.
  std::ostringstream quoted;
  quoted << std::quoted(printable);
  json_->log(LibraryLevel(level), spdlog::string_view_t(quoted.str()));
}

}  // namespace throttlewatch
