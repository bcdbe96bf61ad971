// The library's sources of time and randomness, which a test can replace. Any thread may call them.
// A clock must outlive every object that uses it.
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

  // Monotonic time: it never goes backwards.
  virtual Time Now() = 0;

  // The time of day, for events and for the dates in headers.
  virtual Time Date() { return Now(); }

  // Like `changed.wait_until`: it returns when notified or at `deadline`, and may return sooner.
  virtual void Wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                    Time deadline) = 0;

  void SleepUntil(Time deadline);
};

// The real clock. Changing the system's time affects its Date(), but not its Now().
Clock& SystemClock();

// Returns a number in [0, 1). Several threads may call it at once.
using Random = std::function<double()>;

double SystemRandom();

}  // namespace throttlewatch::client
