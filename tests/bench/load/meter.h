// CPU time and memory of a process, read from outside so that reading costs it nothing.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <ctime>
#include <string>
#include <string_view>

namespace throttlewatch::bench {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start);
double ThreadCpuSeconds();
double CpuSecondsOfEndedChildren();

// The value of "KEY: value" in a file such as /proc/cpuinfo; empty if there is none.
std::string ProcValue(const std::string& path, std::string_view key);

// Every method throws once the process has gone.
class Meter {
 public:
  explicit Meter(pid_t pid);

  // User and system time of all threads, to the nanosecond.
  double CpuSeconds() const;
  double ResidentMebibytes() const { return Mebibytes("VmRSS"); }
  double PeakMebibytes() const { return Mebibytes("VmHWM"); }

  // Returns after a `window` in which the process did next to nothing. Throws if none comes.
  void WaitUntilQuiet(std::chrono::milliseconds window) const;

 private:
  double Mebibytes(std::string_view key) const;
  bool WantsToRun() const;

  std::string folder_;
  clockid_t clock_;
};

}  // namespace throttlewatch::bench
