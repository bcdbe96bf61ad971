// How each input is doing, as plain data for metrics and the status page.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace throttlewatch {

struct InputStatus {
  std::string input;
  uint64_t files = 0;
  uint64_t lag_bytes = 0;
  uint64_t errors = 0;
  std::vector<std::string> problems;  // the first few, including files that are waited for
};

struct InputTotals {
  uint64_t gaps = 0;  // times that lines may have been lost before they were read
  uint64_t udp_datagrams = 0;
  uint64_t udp_dropped = 0;
};

}  // namespace throttlewatch
