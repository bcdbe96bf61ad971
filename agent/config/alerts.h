// The `alerts` section of the config file.
#pragma once

#include "config/yaml_value.h"
#include "notify/options.h"

namespace throttlewatch {

void ReadAlerts(const YamlValue& alerts, NotifyOptions& options);

}  // namespace throttlewatch
