// An unbroken run of one caller's attempts, to infer its limiter from: of the runs since the last
// Restart, the one with the most refusals. It holds at most twice its capacity. One thread.
#pragma once

#include <vector>

#include "offline/inference/fit.h"

namespace throttlewatch {

// At most `most` attempts, with the first refusal and some of what led to it.
std::span<const TimedAttempt> AroundFirstRefusal(std::span<const TimedAttempt> attempts,
                                                 size_t most);

class Excerpt {
 public:
  void Add(const TimedAttempt& attempt) {
    if (current_.size() >= capacity_) Turn();
    current_.push_back(attempt);
  }

  // The second line of a refusal may be the one that says so, or that has the Retry-After.
  void Amend(bool newly_refused, double retry_after_seconds);

  // The limit has changed. What came before is used only if nothing is refused afterwards.
  void Restart();

  void SetCapacity(size_t capacity);

  // In order of time. Leaves it empty.
  std::vector<TimedAttempt> Take();

 private:
  void Turn();
  void KeepIfBetter();

  size_t capacity_ = 0;
  std::vector<TimedAttempt> current_;
  std::vector<TimedAttempt> best_;
  size_t refusals_to_beat_ = 0;
};

}  // namespace throttlewatch
