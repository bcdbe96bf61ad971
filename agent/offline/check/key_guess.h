// Looks through a line that gave no event for keys that `fields` could name. It reads the whole
// line slowly, so it is for a sample of lines. Pure.
#pragma once

#include <string>
#include <string_view>

namespace throttlewatch {

// Dotted keys, or empty. They are made of plain words only, since a log may use a value as a key.
struct GuessedKeys {
  std::string status;
  std::string url;
};

GuessedKeys GuessKeys(std::string_view line);

}  // namespace throttlewatch
