// Time and chance, as arguments, so that a test can supply its own. Any thread may call them. A
// clock must outlive whatever is given it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace throttlewatch::client {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

class Clock {
 public:
  virtual ~Clock() = default;

  // Never goes back.
  virtual Time Now() = 0;

  // The time of day, for events and for the dates in headers.
  virtual Time Date() { return Now(); }

  // As `changed.wait_until`: it returns when notified or at `deadline`, and may return sooner.
  virtual void Wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                    Time deadline) = 0;

  void SleepUntil(Time deadline);
};

// Setting the system's date moves its Date, but not its Now.
Clock& SystemClock();

// Gives a number from 0 up to 1. Several threads may call it at once.
using Random = std::function<double()>;

double SystemRandom();

}  // namespace throttlewatch::client
