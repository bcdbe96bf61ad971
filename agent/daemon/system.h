// What the agent asks of, and tells, the system that runs it.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "common/time.h"

namespace throttlewatch {

// Tells systemd of a change, such as "READY=1". It does nothing outside a Type=notify service.
void NotifySystemd(std::string_view state);

// How long systemd waits for "WATCHDOG=1", if it does.
std::optional<Duration> WatchdogTimeout();

struct DescriptorBudget {
  size_t files = 0;
  size_t connections = 0;
};

// Raises the limit on descriptors as far as is allowed, and shares it out.
DescriptorBudget ClaimDescriptors();

}  // namespace throttlewatch
