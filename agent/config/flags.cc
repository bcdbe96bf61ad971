#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "common/hash.h"
#include "common/text.h"
#include "config/config.h"
#include "config/input_finder.h"
#include "config/settings.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// systemd's STATE_DIRECTORY, if it is set. Otherwise a folder named after the config file or the
// inputs, so that the same command resumes where it stopped and a different one starts afresh.
std::string DefaultStateDirectory(const Config& config) {
  if (const std::string given = Environment("STATE_DIRECTORY"); !given.empty()) {
    return given.substr(0, given.find(':'));
  }
  std::string home = Environment("XDG_STATE_HOME");
  if (!home.starts_with('/')) {
    if (Environment("HOME").empty()) {
      throw UserError(
          "there is nowhere to keep state, as HOME is not set; pass --state-dir or --no-state");
    }
    home = Environment("HOME") + "/.local/state";
  }
  std::vector<std::string> names;
  for (const InputConfig& input : config.inputs) names.push_back(input.pattern);
  for (const JournalConfig& journal : config.journals) names.push_back(journal.selection.Name());
  std::sort(names.begin(), names.end());
  if (!config.path.empty()) names = {config.path};
  if (names.empty() && config.udp_address) names = {"udp-" + FormatAddress(*config.udp_address)};
  if (names.empty()) names = {"otlp-" + FormatAddress(config.otlp_address.value_or(Address{}))};
  uint64_t hash = 0;
  for (const std::string& name : names) hash = Hash(name, hash);
  std::string hint =
      names.front() == kStdin ? "stdin" : fs::path(names.front()).filename().string().substr(0, 40);
  std::replace_if(
      hint.begin(), hint.end(), [](char c) { return !IsLetter(c) && !IsDigit(c); }, '_');
  return fmt::format("{}/throttlewatch/{}-{:012x}", home, hint, hash >> 16);
}

template <typename Target, typename Parse>
void ApplyFlag(const char* name, const std::optional<std::string>& text, Target& target,
               Parse parse) {
  try {
    if (text) target = parse(*text);
  } catch (const UserError& error) {
    throw UserError(fmt::format("{} cannot be \"{}\": {}", name, *text, error.what()));
  }
}

// A file that the config also names keeps that input's options.
void AddNamedFiles(const std::vector<std::string>& files, const InputFinder& finder,
                   Config& config) {
  std::set<std::string> patterns;
  for (const InputConfig& input : config.inputs) patterns.insert(input.pattern);
  for (const std::string& file : files) {
    const std::string pattern = AbsolutePath(file);
    if (!patterns.insert(pattern).second) continue;
    const InputConfig* known = finder.Naming(pattern);
    config.inputs.push_back({pattern, known != nullptr ? known->decode : config.defaults});
  }
}

}  // namespace

Level ParseLogLevel(const std::string& text) {
  const std::string name = Fold(text);
  if (name == "debug") return Level::kDebug;
  if (name == "info") return Level::kInfo;
  if (name == "warn" || name == "warning") return Level::kWarning;
  if (name == "error") return Level::kError;
  throw UserError("expected debug, info, warn or error");
}

bool ParseLogFormatIsJson(const std::string& text) {
  if (text != "text" && text != "json") throw UserError("expected text or json");
  return text == "json";
}

Address ParseListenAddress(const std::string& text) {
  const auto address = ParseAddress(text);
  if (!address) throw UserError(fmt::format("expected {}", kAddressForm));
  return *address;
}

std::optional<Address> ParseAddressOrOff(const std::string& text) {
  if (Fold(text) == "off" || text == "false") return std::nullopt;
  return ParseListenAddress(text);
}

std::string AbsolutePath(const std::string& path, const std::string& base) {
  if (path == kStdin) return path;
  if (path.empty()) throw UserError("expected a path, not an empty text");
  const fs::path expanded = path.starts_with("~/") ? Environment("HOME") + path.substr(1) : path;
  return fs::absolute(base / expanded).lexically_normal();
}

std::vector<JournalConfig> JournalsToRead(const Config& config) {
  return config.journals.empty() ? std::vector{JournalConfig{{}, config.defaults}}
                                 : config.journals;
}

Config LoadConfig(const Flags& flags) {
  const Config from_file = ReadConfig(flags.config_file);
  Config config = from_file;
  if (!flags.files.empty()) AddNamedFiles(flags.files, InputFinder(from_file), config);
  if (flags.journal) config.journals = JournalsToRead(config);
  config.from_start = flags.from_start;
  ApplyFlag("--web.listen-address", flags.web_address, config.web.address, ParseListenAddress);
  ApplyFlag("--udp.listen-address", flags.udp_address, config.udp_address, ParseAddressOrOff);
  ApplyFlag("--otlp.listen-address", flags.otlp_address, config.otlp_address, ParseAddressOrOff);
  ApplyFlag("--log.level", flags.log_level, config.log.level, ParseLogLevel);
  ApplyFlag("--log.format", flags.log_format, config.log.json, ParseLogFormatIsJson);
  ApplyFlag("--state-dir", flags.state_directory, config.state_directory,
            [](const std::string& text) { return AbsolutePath(text); });
  if (config.inputs.empty() && config.journals.empty() && !config.udp_address &&
      !config.otlp_address) {
    throw UserError("there is nothing to read: name a FILE, or leave UDP on");
  }
  if (flags.no_state) {
    config.state_directory.clear();
  } else if (config.state_directory.empty()) {
    config.state_directory = DefaultStateDirectory(config);
  }
  return config;
}

}  // namespace throttlewatch
