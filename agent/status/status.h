// The JSON behind the status page. A pure function.
#pragma once

#include <string>

#include "metrics/view.h"

namespace throttlewatch {

std::string StatusJson(const View& view);

}  // namespace throttlewatch
