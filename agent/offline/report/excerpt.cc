#include "offline/report/excerpt.h"

#include <algorithm>

#include "common/number.h"

namespace throttlewatch {
namespace {

bool WasRefused(const TimedAttempt& attempt) { return attempt.refused; }

void CutExcerpt(std::vector<TimedAttempt>& attempts, size_t capacity) {
  if (attempts.capacity() <= capacity) return;
  const std::span kept = AroundFirstRefusal(attempts, capacity);
  attempts = std::vector(kept.begin(), kept.end());
}

}  // namespace

std::span<const TimedAttempt> AroundFirstRefusal(std::span<const TimedAttempt> attempts,
                                                 size_t most) {
  const size_t size = std::min(most, attempts.size());
  const size_t first =
      std::find_if(attempts.begin(), attempts.end(), WasRefused) - attempts.begin();
  return attempts.subspan(std::min(first - std::min(first, size / 4), attempts.size() - size),
                          size);
}

void Excerpt::Amend(bool newly_refused, double retry_after_seconds) {
  constexpr size_t kFurthestBack = 64;
  const auto end = current_.rbegin() + std::min(current_.size(), kFurthestBack);
  const auto half = std::find_if(current_.rbegin(), end, [&](const TimedAttempt& attempt) {
    return attempt.refused != newly_refused;
  });
  if (half == end) return;
  half->refused = true;
  if (Known(retry_after_seconds)) {
    half->retry_after_seconds = static_cast<float>(retry_after_seconds);
  }
}

void Excerpt::KeepIfBetter() {
  const size_t refusals = std::count_if(current_.begin(), current_.end(), WasRefused);
  if (refusals <= refusals_to_beat_) return;
  refusals_to_beat_ = refusals;
  best_ = current_;
}

// The next run overlaps this one, so that its first refusal has a history.
void Excerpt::Turn() {
  KeepIfBetter();
  current_.erase(current_.begin(), current_.end() - current_.size() / 4);
}

void Excerpt::Restart() {
  KeepIfBetter();
  current_.clear();
  refusals_to_beat_ = 0;
}

void Excerpt::SetCapacity(size_t capacity) {
  capacity_ = capacity;
  if (current_.size() > capacity) {
    KeepIfBetter();
    current_.erase(current_.begin(), current_.end() - capacity);
  }
  CutExcerpt(current_, capacity);
  CutExcerpt(best_, capacity);
}

std::vector<TimedAttempt> Excerpt::Take() {
  KeepIfBetter();
  current_ = std::vector<TimedAttempt>();
  const auto earlier = [](const TimedAttempt& a, const TimedAttempt& b) { return a.at < b.at; };
  if (!std::is_sorted(best_.begin(), best_.end(), earlier)) {
    std::stable_sort(best_.begin(), best_.end(), earlier);
  }
  return std::move(best_);
}

}  // namespace throttlewatch
