// A thread-safe Pace, for all the threads that share a quota. A Retry-After that one thread
// receives then pauses all of them. pace.h says how well it paces.
#pragma once

#include <optional>

#include "throttlewatch/pace.h"

namespace throttlewatch::client {

class Pacer {
 public:
  explicit Pacer(const PaceOptions& options, Clock& clock = SystemClock());

  // Blocks until a request may be sent, and at least until `not_before`. Returns nothing if
  // `deadline` comes first or the pacer is closed.
  std::optional<Pace::Ticket> Acquire(Time not_before = {}, Time deadline = Time::max());

  // Reports the response to the request that got `ticket`. Call it once for each ticket.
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
