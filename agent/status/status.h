// The JSON behind the status page. A pure function.
#pragma once

#include <string>

#include "view/view.h"

namespace throttlewatch {

std::string StatusJson(const View& view);

}  // namespace throttlewatch
