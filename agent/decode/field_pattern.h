// A format's pattern, whose named groups are fields. It never changes, so any thread may use it.
//
// Patterns are RE2's, whose time grows only with the length of the text. But RE2 is slow to say
// where groups are, so a built-in pattern is first run by PCRE2, which takes a quarter of the time.
// PCRE2 backtracks, so it gets only short texts and a limit on its steps; past those, RE2 decides.
// Users' patterns are left to RE2, because the two differ on some rare syntax.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}
struct pcre2_real_code_8;
struct pcre2_real_match_data_8;
struct pcre2_real_match_context_8;

namespace throttlewatch {

class FieldPattern {
 public:
  static constexpr int kMaxGroups = 24;

  enum class Author { kUser, kBuiltIn };

  struct Group {
    int number;
    std::string name;
  };

  // The text of each group of the latest match, and the memory for matching. One thread.
  class Match {
   public:
    Match();

    // Empty if the group took no part in the match.
    std::string_view operator[](int group) const { return groups_[group]; }

   private:
    friend class FieldPattern;

    std::array<std::string_view, kMaxGroups + 1> groups_;
    std::shared_ptr<pcre2_real_match_data_8> offsets_;
    std::shared_ptr<pcre2_real_match_context_8> limits_;
  };

  // Throws UserError with what is wrong.
  FieldPattern(const std::string& text, Author author);

  const std::string& text() const;
  std::vector<Group> NamedGroups() const;

  // Whether the pattern matches anywhere in `text`, which must be valid UTF-8. If so, `match` has
  // its groups up to number `last_group`.
  bool Find(std::string_view text, int last_group, Match& match) const;

 private:
  bool FindWithRe2(std::string_view text, int last_group, Match& match) const;

  std::shared_ptr<const re2::RE2> regex_;
  std::shared_ptr<pcre2_real_code_8> quick_;  // null for a user's pattern
};

}  // namespace throttlewatch
