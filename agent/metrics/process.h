// The figures behind the standard process_* metrics, from /proc. Any thread.
#pragma once

#include "common/number.h"

namespace throttlewatch {

struct ProcessStats {
  double cpu_seconds = kUnknown;
  double resident_bytes = kUnknown;
  double virtual_bytes = kUnknown;
  double open_fds = kUnknown;
  double max_fds = kUnknown;
  double start_time_seconds = kUnknown;
};

ProcessStats ReadProcessStats();

}  // namespace throttlewatch
