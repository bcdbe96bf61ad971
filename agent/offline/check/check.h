// What `check` prints about a survey. Neither form holds a line of a log, or any value that is not
// a label or a number. Pure.
#pragma once

#include <string>

#include "offline/check/survey.h"

namespace throttlewatch {

// Whether anything would be counted.
bool CheckPassed(const Survey& survey);

std::string CheckText(const Survey& survey);
std::string CheckJson(const Survey& survey);

}  // namespace throttlewatch
