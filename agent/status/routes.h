// What each path answers. It runs on the server's thread.
#pragma once

#include <functional>
#include <memory>

#include "http/exchange.h"
#include "metrics/view.h"

namespace throttlewatch {

struct ViewRequest {
  bool for_prometheus = false;
  // How long its state may take to save. Zero for a view whose counters nobody will compute rates
  // from, which need not be saved.
  Duration save_deadline{};
};

using ViewCallback = std::function<void(std::shared_ptr<const View>)>;

// Calls back on the server's thread.
using ViewSource = std::function<void(const ViewRequest&, ViewCallback)>;

// `stuck_input` names the input that reading hangs on, or is empty.
WebHandler Routes(ViewSource views, std::function<std::string()> stuck_input);

}  // namespace throttlewatch
