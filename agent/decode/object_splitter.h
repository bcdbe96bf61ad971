// Finds where JSON objects begin and end in text that is not one object a line: pretty-printed
// objects, arrays of events, and objects with no newline between them. It only counts brackets; the
// field reader judges each object. One thread; holds at most `max_bytes`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace throttlewatch {

// Follows one object's brackets and strings, across calls.
class BracketScanner {
 public:
  // How many bytes of `text` complete the object, or npos if it is still open.
  size_t Scan(std::string_view text);
  bool in_string() const { return in_string_; }

 private:
  size_t depth_ = 0;
  bool in_string_ = false;
};

class ObjectSplitter {
 public:
  enum class Found { kNothing, kObject, kBroken, kOversized };

  explicit ObjectSplitter(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Whether `line`, with nothing open, is an object, a list of them, or such a list's punctuation.
  static bool Starts(std::string_view line);

  bool open() const { return !held_.empty(); }

  bool holds_only_brace() const { return held_ == "{ "; }

  // Whether `line` can go on with the open object. If not, that object was cut short.
  bool Continues(std::string_view line) const;

  // Consumes `line` up to the end of its next object. `indent` is the whole line's.
  Found Next(std::string_view& line, size_t indent);

  // After kObject: the object, padded, until the next call.
  std::string_view object() const { return object_; }

  void Drop() { held_.clear(); }

 private:
  size_t max_bytes_;
  BracketScanner scanner_;
  std::string held_;
  std::string object_;
  size_t indent_ = 0;
};

}  // namespace throttlewatch
