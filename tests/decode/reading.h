// Runs text through the real pipeline, and keeps what came out for a test to look at.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "count/pipeline.h"

namespace throttlewatch::test {

// When every line arrives: 2027-01-02T06:00:00Z.
inline constexpr double kArrivalEpoch = 1798869600;

// An Event that owns its text: these members hide the views, which do not outlast the line.
struct SeenEvent : Event {
  struct Quota : QuotaReading {
    std::string dimension;
  };

  std::string service;
  std::string name;
  std::string request_id;
  std::string time;
  std::vector<Quota> quotas;
  std::map<std::string, std::string> labels;
};

struct Reading {
  // Throws unless there was exactly one.
  const SeenEvent& Only() const;

  // One counter, summed over the callers.
  uint64_t Total(uint64_t Caller::*counter) const;

  std::vector<SeenEvent> events;
  std::vector<std::string> causes;  // in order: "counted", or with a key, "bad_field:limit"
  std::vector<std::string> notices;
  Snapshot snapshot;
};

Reading ReadText(std::string_view text, const DecodeOptions& options = {});

// With no shortcut: the lines come one by one, none is passed over, and no word is searched for
// before a pattern runs.
Reading ReadUnfiltered(std::string_view lines, DecodeOptions options = {});

// Each line is a datagram of its own, which ends in `ending`.
Reading ReadDatagrams(std::string_view lines, std::string_view ending = {});

// The rows of a file of tab-separated values, without its heading.
std::vector<std::vector<std::string>> ReadTable(const std::string& path);

// The one event of an object with these members.
SeenEvent EventOf(const std::string& members, const DecodeOptions& options = {});

}  // namespace throttlewatch::test
