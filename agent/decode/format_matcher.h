// Finds the format that a record is in, and adds what that format reads to the record's fields.
// There is one for each input's options. Ingest thread only; fixed memory.
#pragma once

#include <bitset>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "decode/format_set.h"
#include "decode/options.h"
#include "decode/record.h"

namespace throttlewatch {

class FormatMatcher {
 public:
  // It tells `keys` which keys the formats need. `keys` must outlive it.
  FormatMatcher(const DecodeOptions& options, KeyTable& keys);

  bool has_user_formats() const { return has_user_formats_; }

  // See WordFinder::Expect.
  void Expect(std::string_view block) { words_.Expect(block); }

  // False if no format's pattern can match a line of text, or any part of it, and it cannot mention
  // a refusal.
  bool LineMightMatter(std::string_view line) {
    words_.SearchBlockFrom(line);
    bool has_word = false;
    words_.ForEachWord(line, [&has_word](size_t /*word*/) { has_word = true; });
    return has_word || !set_->wordless().empty();
  }

  // False if `text` cannot mention a refusal.
  bool HasRefusalWord(std::string_view text);

  // Whether a format might match a record with these fields, even if its text has no word of note.
  bool KeysMightMatter(const Fields& fields) const;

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
  static constexpr size_t kMostSubjects = 3;
  using Subjects = boost::container::static_vector<std::string_view, kMostSubjects>;

  // A format that might match the record in hand.
  struct Candidate {
    size_t place;
    std::bitset<kMostSubjects> subjects;  // that have a word which its pattern needs
  };

  Prepared Prepare(const LogFormat& format, const DecodeOptions& options);
  const Key* AddKey(Field field, std::string path, const LogFormat& format,
                    const DecodeOptions& options);
  void ConsiderText(std::string_view text, Subjects& subjects);
  Candidate& AddCandidate(size_t place);
  static bool Passes(const KeyTest& test, const Record& record);
  bool Matches(const Candidate& candidate, const Record& record, const Subjects& subjects);
  bool MatchesText(const Prepared& prepared, std::string_view text);
  void Apply(const Prepared& prepared, const Record& record);
  static void Give(Field field, const FieldValue& value, Fields& fields);

  std::shared_ptr<const FormatSet> set_;
  KeyTable& keys_;
  std::vector<Prepared> formats_;
  std::deque<Key> made_keys_;
  Key held_key_;
  bool has_user_formats_ = false;
  WordFinder words_{set_->words()};

  // A format is tried on a record only if the record has a word or a key that the format needs.
  // Those that need a word are listed by the set. These lists have the rest, by their places.
  std::map<ExtraKey, std::vector<size_t>> by_needed_key_;
  ExtraKeySet needed_keys_;  // that `by_needed_key_` lists
  std::vector<size_t> needing_nothing_;

  std::vector<Candidate> candidates_;  // for the record in hand, in order
  FieldPattern::Match match_;
  std::string header_name_;
};

}  // namespace throttlewatch
