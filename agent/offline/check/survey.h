// What `check` learns by running logs through the pipeline: which keys were read, what became of
// the lines, and the tally. One thread; its memory does not grow with the logs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "count/options.h"
#include "count/snapshot.h"
#include "decode/options.h"
#include "decode/spellings.h"

namespace throttlewatch {

struct SurveyedLog {
  std::string path;
  std::string input;  // its `path` in a config; logs of one input have the same options
  DecodeOptions options;
};

// Where something was first seen, and on which inputs.
struct Sighting {
  uint64_t count = 0;
  std::string file;
  uint64_t line = 0;
  std::set<std::string> inputs;
  size_t last_log = 0;  // from 1; it spares a look-up in `inputs` for each line
};

struct KeyUse {
  Field field = Field::kNone;
  std::string key;
  double unit_seconds = 0;
};

struct CauseSighting : Sighting {
  Cause cause = Cause::kCounted;
  std::string key;
  double number = kUnknown;  // the first value, where its unit is what is missing
};

// Keys that no spelling covers, on lines that gave no event.
struct KeyGuess : Sighting {
  std::string status_key;
  std::string url_key;  // may be empty
};

struct Survey {
  std::vector<std::string> files;
  std::vector<KeyUse> keys;           // by field
  std::vector<CauseSighting> causes;  // by cause
  std::vector<KeyGuess> guesses;
  Sighting no_service;
  Sighting no_api;
  Sighting proxied;
  bool numbers_attempts = false;
  Snapshot snapshot;  // its callers have the most refused first
};

// Throws UserError if a log cannot be read.
Survey SurveyLogs(const std::vector<SurveyedLog>& logs, const TallyOptions& options, Time now);

}  // namespace throttlewatch
