// What `check` prints about a survey, as text or JSON. Logs may hold secrets, so neither form
// quotes a line. They show only labels, keys, numbers and the plain words in a suggested format.
// Pure functions.
#pragma once

#include <string>

#include "offline/check/survey.h"

namespace throttlewatch {

// Whether anything would be counted.
bool CheckPassed(const Survey& survey);

std::string CheckText(const Survey& survey);
std::string CheckJson(const Survey& survey);

}  // namespace throttlewatch
