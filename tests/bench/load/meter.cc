#include "bench/load/meter.h"

#include <sys/resource.h>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <thread>

namespace throttlewatch::bench {
namespace {

constexpr double kQuietShareOfCore = 0.05;
constexpr std::chrono::minutes kLongestWork{2};

double ReadClock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) throw std::runtime_error("the process has exited");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double ThreadCpuSeconds() { return ReadClock(CLOCK_THREAD_CPUTIME_ID); }

double CpuSecondsOfEndedChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

std::string ProcValue(const std::string& path, std::string_view key) {
  std::ifstream in(path);
  for (std::string line; std::getline(in, line);) {
    if (!line.starts_with(key)) continue;
    const size_t value = line.find_first_not_of(": \t", key.size());
    return value == line.npos ? "" : line.substr(value);
  }
  return "";
}

Meter::Meter(pid_t pid) : folder_("/proc/" + std::to_string(pid)) {
  if (clock_getcpuclockid(pid, &clock_) != 0) throw std::runtime_error("the process has exited");
}

double Meter::CpuSeconds() const { return ReadClock(clock_); }

double Meter::Mebibytes(std::string_view key) const {
  const std::string kibibytes = ProcValue(folder_ + "/status", key);
  if (kibibytes.empty()) throw std::runtime_error("the process has exited");
  return std::stod(kibibytes) / 1024;
}

// On a busy machine, a process can go without CPU for a while and still have work to do.
bool Meter::WantsToRun() const {
  for (const auto& thread : std::filesystem::directory_iterator(folder_ + "/task")) {
    if (ProcValue(thread.path() / "status", "State").starts_with('R')) return true;
  }
  return false;
}

void Meter::WaitUntilQuiet(std::chrono::milliseconds window) const {
  const double allowance = kQuietShareOfCore * std::chrono::duration<double>(window).count();
  for (const auto deadline = Clock::now() + kLongestWork; Clock::now() < deadline;) {
    const double before = CpuSeconds();
    std::this_thread::sleep_for(window);
    if (CpuSeconds() - before < allowance && !WantsToRun()) return;
  }
  throw std::runtime_error("the process never went quiet");
}

}  // namespace throttlewatch::bench
