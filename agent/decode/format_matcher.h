// Finds the format that a record is in, and adds what that format reads to the record's fields.
// There is one for each input's options. Ingest thread only; fixed memory.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "decode/log_format.h"
#include "decode/options.h"
#include "decode/record.h"

namespace throttlewatch {

class FormatMatcher {
 public:
  // It tells `keys` which keys the formats need. `keys` must outlive it.
  FormatMatcher(const DecodeOptions& options, KeyTable& keys);

  bool has_user_formats() const { return has_user_formats_; }

  // See FormatSet::MightMatter.
  bool MightMatter(std::string_view text);

  // The format that read the record, or null. `built_in_too` is false for a line that names one of
  // our events, since no other tool's format can know better what that means.
  const LogFormat* Read(const Record& record, bool built_in_too);

  // Adds the rate-limit headers that a text lists, such as `{'retry-after': '1'}`, to `fields`.
  void ReadHeaders(std::string_view text, Fields& fields);

 private:
  // One test of `when` or `unless`. It has either a key, or one of the fields that IsDerivedName
  // names.
  struct KeyTest {
    ExtraKey key = kNoExtraKey;
    Field field = Field::kNone;
    std::string_view pattern;
  };

  // A format, with its keys looked up.
  struct Prepared {
    const LogFormat* format;
    ExtraKeySet needed_keys;
    std::vector<KeyTest> when;
    std::vector<KeyTest> unless;
    ExtraKey match_in = kNoExtraKey;
    // Each Key says which field its value is for, in what unit, and what `check` calls it.
    std::vector<FieldValue> set;
    std::vector<std::pair<ExtraKey, const Key*>> fields;
    std::vector<std::pair<int, const Key*>> groups;
  };

  // The texts of a record that patterns are tried on.
  using Subjects = boost::container::static_vector<std::string_view, 3>;

  Prepared Prepare(const LogFormat& format, const DecodeOptions& options);
  const Key* AddKey(Field field, std::string path, const LogFormat& format,
                    const DecodeOptions& options);
  static bool Passes(const KeyTest& test, const Record& record);
  bool Matches(const Prepared& prepared, const Record& record, const Subjects& subjects);
  bool MatchesText(const Prepared& prepared, std::string_view text);
  void Apply(const Prepared& prepared, const Record& record);
  static void Give(Field field, const FieldValue& value, Fields& fields);

  std::shared_ptr<const FormatSet> set_;
  KeyTable& keys_;
  std::vector<Prepared> formats_;
  std::deque<Key> made_keys_;
  Key held_key_;
  bool has_user_formats_ = false;
  std::array<std::string_view, FieldPattern::kMaxGroups + 1> groups_;  // of the latest match
  std::string last_irrelevant_;  // a program logs the same message again and again
  std::string header_name_;
};

}  // namespace throttlewatch
