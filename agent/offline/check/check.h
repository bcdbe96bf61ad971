// What `check` prints about a survey. Neither form holds a line of a log. Of a log's text they hold
// only labels, keys, numbers and the plain words in a suggested format. Pure.
#pragma once

#include <string>

#include "offline/check/survey.h"

namespace throttlewatch {

// Whether anything would be counted.
bool CheckPassed(const Survey& survey);

std::string CheckText(const Survey& survey);
std::string CheckJson(const Survey& survey);

}  // namespace throttlewatch
