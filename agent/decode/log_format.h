// What is known about one tool's lines: how to recognise them, and where their fields are. The
// built-in formats and the user's are the same data; config/ reads both from YAML. Plain data.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decode/field_pattern.h"
#include "decode/spellings.h"

namespace throttlewatch {

// Lines, and what reading them must count.
struct FormatSample {
  std::string line;
  std::optional<uint64_t> requests;
  std::optional<uint64_t> rate_limited;
  std::optional<uint64_t> retries;
  std::optional<uint64_t> retries_exhausted;
  std::string place;  // "FILE:LINE: KEY", for a message
};

struct LogFormat {
  // Both of these log every attempt, so the ratio is known even if all of them are refused.
  enum class Writer { kAnyone, kLibrary, kProxy };

  std::string name;
  bool built_in = false;

  // A line must pass all of these tests.
  std::optional<FieldPattern> match;
  std::string match_in;  // the key whose value `match` is tried on; empty for the message
  std::string contains;  // text that every match has in it, which is quicker to search for
  std::map<std::string, std::string> when;    // key to pattern, as in an `ignore` rule
  std::map<std::string, std::string> unless;  // any one of these rules the format out

  // What it then gives. `set` comes first, and `fields` and the pattern's groups replace it.
  std::map<Field, std::string> set;
  std::map<Field, std::string> fields;
  std::vector<std::pair<int, Field>> groups;
  std::map<Field, double> units;
  Writer written_by = Writer::kAnyone;
  bool ignore = false;
  bool repeats = false;  // it can show that an earlier line was a refusal, but never counts itself
  bool hold = false;     // the line is only the start of a record, which a later line completes

  std::vector<FormatSample> samples;
};

}  // namespace throttlewatch
