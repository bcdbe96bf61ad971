// Keeps a bounded sample of one caller's attempts, from which its limiter is inferred. Inference
// needs consecutive attempts, so the sample cannot be random. The attempts are collected in runs of
// up to the capacity, and the run with the most refusals since the last Restart is kept. It holds
// at most twice its capacity. One thread.
#pragma once

#include <vector>

#include "offline/inference/fit.h"

namespace throttlewatch {

// At most `most` consecutive attempts, which include the first refusal and some that came before
// it.
std::span<const TimedAttempt> AroundFirstRefusal(std::span<const TimedAttempt> attempts,
                                                 size_t most);

class Excerpt {
 public:
  void Add(const TimedAttempt& attempt) {
    if (current_.size() >= capacity_) StartNextRun();
    current_.push_back(attempt);
  }

  // Corrects a recent attempt that was logged on two lines. If the second line is the first to show
  // a refusal, the latest admitted attempt becomes refused. Otherwise the latest refusal is the one
  // meant. In both cases it gets the Retry-After, if that is known.
  void Amend(bool newly_refused, double retry_after_seconds);

  // Call this when the limit has changed. Earlier attempts are then used only if nothing is refused
  // afterwards.
  void Restart();

  void SetCapacity(size_t capacity);

  // Returns the best run, in order of time, and leaves the excerpt empty.
  std::vector<TimedAttempt> Take();

 private:
  void StartNextRun();
  void KeepIfBetter();

  size_t capacity_ = 0;
  std::vector<TimedAttempt> current_;
  std::vector<TimedAttempt> best_;
  size_t refusals_to_beat_ = 0;
};

}  // namespace throttlewatch
