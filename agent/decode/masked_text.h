// Gathers what a record says in words, and makes it fit to be searched for a refusal. One thread;
// it holds at most kMaxBytes, twice.
#pragma once

#include <string>
#include <string_view>

namespace throttlewatch {

class MaskedText {
 public:
  // An error says what it is near its start. What comes after this much is a trace or a payload.
  static constexpr size_t kMaxBytes = 8192;

  void Clear() { original_.clear(); }

  // Adds a line. `label` may be empty, or say what the text is, as "error: " does.
  void Add(std::string_view label, std::string_view text);

  // Call it after the last Add.
  void Finish();

  std::string_view original() const { return original_; }

  // The same text, of the same length, in lower case. Whatever may name an error without telling of
  // one is masked: a URL becomes "~~~~", a path "/~~~", and stack frames and a user's quoted
  // content become spaces.
  std::string_view masked() const { return masked_; }

  // The part of original() that is at the same place as `part` of masked().
  std::string_view OriginalOf(std::string_view part) const {
    return original().substr(static_cast<size_t>(part.data() - masked_.data()), part.size());
  }

 private:
  std::string original_;
  std::string masked_;
};

}  // namespace throttlewatch
