// Works out what to search for before a pattern is worth running. A pure function.
//
//   HTTP Request: (\S+) (\d{3})    "http request: "
//   (throttled|limited) by \w+     "throttled by ", "limited by "
//   ^\w+ \d{3}$                    nothing, so the pattern must run on every line
#pragma once

#include <string>
#include <vector>

#include "decode/word_finder.h"

namespace throttlewatch {

// Words of which every match of the RE2 `pattern` has at least one. Empty if there are none.
std::vector<Word> NeededWords(const std::string& pattern);

}  // namespace throttlewatch
