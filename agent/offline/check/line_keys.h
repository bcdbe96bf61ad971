// Lists every key of a JSON line, including those that the decoder skips. It reads the whole line
// slowly, so it is for a sample of lines. Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace throttlewatch {

struct LineKey {
  std::string path;   // dotted, from the top
  std::string name;   // its last part, after Fold
  std::string value;  // a string or a number, as text
};

// Only keys that are plain words are listed, since a log may use a secret as a key. Empty if the
// line does not end in a JSON object.
std::vector<LineKey> ListKeys(std::string_view line);

// Whether programs put an HTTP status under such a key, as in `statusCode` or `rc`.
bool IsNamedLikeStatus(const LineKey& key);

}  // namespace throttlewatch
