// What is known about one tool's lines: how to recognise them, and where their fields are. The
// built-in formats and the user's are the same data; config/ reads both from YAML. A FormatSet
// never changes, so any thread may use it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decode/spellings.h"

namespace re2 {
class RE2;
}

namespace throttlewatch {

// A compiled RE2 pattern whose named groups are fields.
class FieldPattern {
 public:
  static constexpr int kMaxGroups = 24;

  struct Group {
    int number;
    std::string name;
  };

  // Throws UserError with what is wrong.
  explicit FieldPattern(const std::string& text);

  const re2::RE2& regex() const { return *regex_; }
  std::vector<Group> NamedGroups() const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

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

class FormatSet {
 public:
  // The first format that a line matches is the one that reads it.
  explicit FormatSet(std::vector<LogFormat> formats);

  const std::vector<LogFormat>& formats() const { return formats_; }

  // One quick pass over a text. If this is false, no format's pattern matches the text and it
  // mentions no refusal, which is so for nearly every line of most logs.
  bool MightMatter(std::string_view text) const;

 private:
  std::vector<LogFormat> formats_;
  std::shared_ptr<const re2::RE2> filter_;
  // The patterns with no `contains`, which the filter cannot stand in for.
  std::vector<const re2::RE2*> unfiltered_;
};

}  // namespace throttlewatch
