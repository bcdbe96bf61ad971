#include "metrics/process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "common/glob.h"
#include "common/time.h"

namespace throttlewatch {
namespace {

// Taken as the program loads. /proc/stat has the boot time, but a hardened service cannot see it.
const double kStartTime = EpochSeconds(Now());

}  // namespace

ProcessStats ReadProcessStats() {
  ProcessStats stats{.start_time_seconds = kStartTime};
  timespec cpu{};
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu) == 0) {
    stats.cpu_seconds = static_cast<double>(cpu.tv_sec) + static_cast<double>(cpu.tv_nsec) / 1e9;
  }
  double virtual_pages = 0;
  double resident_pages = 0;
  if (std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages) {
    const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
    stats.virtual_bytes = virtual_pages * page;
    stats.resident_bytes = resident_pages * page;
  }
  // One of them is the listing's own.
  if (const size_t listed = ListFolder("/proc/self/fd").size(); listed > 0) {
    stats.open_fds = static_cast<double>(listed - 1);
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) stats.max_fds = static_cast<double>(limit.rlim_cur);
  return stats;
}

}  // namespace throttlewatch
