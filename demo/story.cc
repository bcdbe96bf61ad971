#include "demo/story.h"

#include <fmt/format.h>

#include "common/notice.h"
#include "common/number.h"

namespace throttlewatch::demo {
namespace {

constexpr std::string_view kHelp =
    R"(Runs a rate-limited API, the agent and two clients on loopback, and tightens the limit.

Usage: throttlewatch-demo [OPTIONS]

  --limiter NAME   fixed-window (the default), sliding-window, token-bucket or leaky-bucket
  --no-remaining   the provider sends Retry-After, but no X-RateLimit headers
  --seconds N      how long tasks arrive, from 5 to 600 (default 36, or 20 with --json)
  --json           print only the figures on standard output
)";

int ReadSeconds(std::string_view text) {
  const double seconds = ParseAmount(text);
  if (seconds >= 5 && seconds <= 600 && seconds == std::floor(seconds)) {
    return static_cast<int>(seconds);
  }
  throw UserError(fmt::format("--seconds \"{}\": expected a whole number from 5 to 600", text));
}

}  // namespace

std::optional<Story> ReadArguments(std::span<char*> arguments) {
  Story story;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string_view argument = *next++;
    std::string_view attached = argument;
    const std::string_view flag = TakeUntil(attached, '=');
    const auto value = [&]() -> std::string_view {
      if (flag != argument) return attached;
      if (next == arguments.end()) throw UserError(fmt::format("{} needs a value", flag));
      return *next++;
    };
    if (argument == "--help" || argument == "-h") {
      fmt::print("{}", kHelp);
      return std::nullopt;
    }
    if (argument == "--json") {
      story.json = true;
    } else if (argument == "--no-remaining") {
      story.sends_remaining = false;
    } else if (flag == "--limiter") {
      story.limiter = value();
    } else if (flag == "--seconds") {
      story.seconds = ReadSeconds(value());
    } else {
      throw UserError(fmt::format("unknown argument \"{}\"; see --help", argument));
    }
  }
  if (story.seconds == 0) story.seconds = story.json ? 20 : 36;
  return story;
}

}  // namespace throttlewatch::demo
