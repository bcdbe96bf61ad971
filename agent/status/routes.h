// What each path answers. It runs on the server's thread.
#pragma once

#include <functional>
#include <memory>

#include "http/exchange.h"
#include "view/view.h"

namespace throttlewatch {

// `stuck_input` names the input that reading hangs on, or is empty.
WebHandler Routes(ViewSource views, std::function<std::string()> stuck_input);

}  // namespace throttlewatch
