// Says what a JSON or logfmt key means under one input's options. Each spelling is looked up in the
// tables once and then remembered, up to kMaxRemembered of them. Ingest thread only.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/headers.h"
#include "decode/error_keys.h"
#include "decode/options.h"
#include "decode/spellings.h"

namespace throttlewatch {

// Besides the fields, labels, `ignore` rules and formats name keys of their own. Each has a number.
using ExtraKey = uint8_t;
inline constexpr ExtraKey kNoExtraKey = UINT8_MAX;

// One spelling of a key under one parent, and what it means.
struct alignas(64) Key {
  bool IsSpelt(std::string_view text) const {
    std::array<uint64_t, 2> words{};
    std::memcpy(words.data(), text.data(), sizeof words);
    return (((words[0] & mask[0]) ^ head[0]) | ((words[1] & mask[1]) ^ head[1])) == 0 &&
           size == text.size() && (size <= sizeof words || raw == text);
  }

  // What each line needs comes first, to share a cache line.
  std::array<uint64_t, 2> head{};  // the first 16 bytes of `raw`, or as many as `mask` keeps
  std::array<uint64_t, 2> mask{};
  mutable std::array<const Key*, 2> followers{};  // the keys that last came next
  uint32_t size = 0;
  bool wanted = false;  // it means something, or holds keys which might
  Field field = Field::kNone;
  bool has_children = false;
  uint16_t traits = 0;
  uint16_t rank = 0;      // the lowest wins its field
  bool is_error = false;  // its value describes an error
  // Its places among the table's extra keys. It may have one by its path and one by its name.
  std::array<ExtraKey, 2> extras = {kNoExtraKey, kNoExtraKey};
  double unit_seconds = 0;
  std::optional<HeaderRule> header;

  mutable std::array<const Key*, 2> first_children{};
  std::string raw;
  ErrorScope error_scope = ErrorScope::kMayHoldErrors;
  int containers = 0;  // how many it is inside
  std::string name;    // folded, from the nearest container
  std::string path;    // as the log spells it, from the top
};

class KeyTable {
 public:
  explicit KeyTable(const DecodeOptions& options);
  KeyTable(const KeyTable&) = delete;
  KeyTable& operator=(const KeyTable&) = delete;

  const Key& root() const { return root_; }

  // Has lines keep the value of `dotted_key`, which Fields::Extra then gives by the number
  // returned. Call it before the first line, for at most kMaxExtraKeys different keys.
  ExtraKey Watch(std::string_view dotted_key);

  // Call it before each line, while no Key is in use. It makes room, if a log uses values as keys.
  void ForgetIfFull() {
    if (keys_.size() >= kMaxRemembered) Forget();
  }

  // The key under `parent` that is spelt `raw`. That runs from its first character to its value,
  // and 16 bytes from its start must be readable. `previous` is the key before it, or null.
  const Key& Find(const Key& parent, const Key* previous, std::string_view raw) {
    // A logger writes its keys in the same order each time, so the last key foretells this one.
    auto& guesses = previous != nullptr ? previous->followers : parent.first_children;
    if (guesses[0]->IsSpelt(raw)) return *guesses[0];
    if (guesses[1]->IsSpelt(raw)) return *guesses[1];
    const Key& key = LookUp(parent, raw);
    if (previous != &unknown_) guesses = {&key, guesses[0]};
    return key;
  }

 private:
  static constexpr size_t kMaxRemembered = 2048;

  const Key& LookUp(const Key& parent, std::string_view raw);
  void Forget();
  Key Resolve(const Key& parent, std::string_view spelt) const;
  void MatchSpelling(Key& key, bool whole_name) const;
  void MatchHeader(Key& key) const;
  static void MatchError(Key& key, std::string_view member);
  void MatchOptions(Key& key) const;

  std::multimap<std::string, const Spelling*, std::less<>> spellings_;
  std::vector<std::string> containers_;
  std::vector<std::string> header_prefixes_;
  std::vector<std::pair<std::string, Field>> configured_;
  std::map<std::string, double> units_;
  std::vector<std::string> extra_keys_;  // folded

  Key root_;
  Key unknown_;  // is spelt no way, and means nothing
  std::deque<Key> keys_;
  boost::unordered_flat_map<uint64_t, const Key*> by_hash_;
};

// Whether a `name` that a rule or a format tests is something that the decoder works out, and not a
// plain key.
bool IsDerivedName(std::string_view name);

}  // namespace throttlewatch
