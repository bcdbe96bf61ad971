// One Pace for all the threads that share a quota, so that one Retry-After holds them all. Any
// thread may call it.
#pragma once

#include <optional>

#include "throttlewatch/pace.h"

namespace throttlewatch::client {

class Pacer {
 public:
  explicit Pacer(const PaceOptions& options, Clock& clock = SystemClock());

  // Waits for a turn. Empty if `deadline` comes first, or once it is closed.
  std::optional<Pace::Ticket> Acquire(Time not_before = {}, Time deadline = Time::max());

  // Call it with the response to each turn.
  void Observe(Pace::Ticket ticket, const Limits& limits);

  void Close();
  bool closed() const;
  double rate() const;

 private:
  Clock& clock_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Pace pace_;
  bool closed_ = false;
};

}  // namespace throttlewatch::client
