// The text that syslog, container runtimes and line formats put around what a program logged.
// Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace throttlewatch {

// What the wrappers around a record know, for a record that does not say it itself.
struct Envelope {
  // The unit, container or Kubernetes workload that wrote it. Only a `service` field says better.
  std::string_view workload;
  std::string_view kubernetes_namespace;
  std::string_view service;  // a lesser name, such as a syslog tag or the file's
  std::string_view time;
  uint64_t repeats = 1;
  // A container's log or the journal holds everything that runs on a host, servers included. There
  // a record counts only if it says what was called.
  bool needs_target = false;
};

// One piece of a container's output, from Kubernetes' CRI format or Docker's json-file.
struct ContainerPart {
  std::string_view text;
  bool standard_error = false;
  bool last = true;
};

// Reads "TIME stdout F TEXT".
std::optional<ContainerPart> ParseCri(std::string_view line, Envelope& envelope);

// Takes off every header of a syslog, Monolog or Docker Compose line, and returns what is left.
std::string_view RemoveTextEnvelopes(std::string_view line, Envelope& envelope);

// What a program itself wrote on a line of text.
struct OwnText {
  std::string_view text;  // with its indentation
  std::string_view time;  // its own, or else its envelope's; empty if neither has one
};

// Takes off the headers as RemoveTextEnvelopes does, and gives `envelope` the line's best time.
OwnText ReadOwnText(std::string_view line, Envelope& envelope);

// How rsyslog begins a line that stands for many copies of another.
inline constexpr std::string_view kRepeatedMessage = "message repeated ";

// Where a JSON object begins in a line of text, or npos.
size_t FindObject(std::string_view text);

// Appends `text` without the escape sequences that colour it on a terminal.
void AppendWithoutColours(std::string_view text, std::string& out);

}  // namespace throttlewatch
