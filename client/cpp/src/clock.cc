#include "throttlewatch/clock.h"

#include <algorithm>
#include <random>

namespace throttlewatch::client {
namespace {

class RealClock : public Clock {
 public:
  Time Now() override {
    return origin_ + std::chrono::floor<Duration>(std::chrono::steady_clock::now() - started_);
  }

  Time Date() override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

  void Wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
            Time deadline) override {
    // Wait at most an hour at a time, because a distant deadline would overflow in nanoseconds.
    changed.wait_for(lock, std::min<Duration>(deadline - Now(), std::chrono::hours(1)));
  }

 private:
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  const Time origin_ = std::chrono::floor<Duration>(std::chrono::system_clock::now());
};

}  // namespace

void Clock::SleepUntil(Time deadline) {
  std::mutex mutex;
  std::condition_variable never;
  std::unique_lock lock(mutex);
  while (Now() < deadline) Wait(never, lock, deadline);
}

Clock& SystemClock() {
  static RealClock clock;
  return clock;
}

double SystemRandom() {
  thread_local std::mt19937_64 engine = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return std::uniform_real_distribution<double>()(engine);
}

}  // namespace throttlewatch::client
