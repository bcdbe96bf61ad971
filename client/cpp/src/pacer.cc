#include "throttlewatch/pacer.h"

#include <algorithm>

namespace throttlewatch::client {

Pacer::Pacer(const PaceOptions& options, Clock& clock) : clock_(clock), pace_(options) {}

std::optional<Pace::Ticket> Pacer::Acquire(Time not_before, Time deadline) {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    const Time now = clock_.Now();
    const Time turn = std::max(not_before, pace_.Next());
    if (now >= turn && now <= deadline) return pace_.Send(now);
    if (now >= deadline) break;
    clock_.Wait(changed_, lock, std::min(turn, deadline));
  }
  return std::nullopt;
}

void Pacer::Observe(Pace::Ticket ticket, const Limits& limits) {
  const std::lock_guard lock(mutex_);
  const Time before = pace_.Next();
  pace_.Observe(ticket, limits, clock_.Now());
  if (pace_.Next() < before) changed_.notify_all();
}

void Pacer::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

bool Pacer::closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

double Pacer::rate() const {
  const std::lock_guard lock(mutex_);
  return pace_.rate();
}

}  // namespace throttlewatch::client
