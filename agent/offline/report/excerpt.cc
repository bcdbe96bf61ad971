#include "offline/report/excerpt.h"

#include <algorithm>

#include "common/number.h"

namespace throttlewatch {
namespace {

// A refusal is explained by the admissions before it, so one part in this many of a run is kept for
// those. It is a judgement: more history leaves less room for the refusals themselves.
constexpr size_t kPartsOfRunPerHistory = 4;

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
  return attempts.subspan(
      std::min(first - std::min(first, size / kPartsOfRunPerHistory), attempts.size() - size),
      size);
}

void Excerpt::Amend(bool newly_refused, double retry_after_seconds) {
  // The two lines of one attempt are close together, so this bounds the search without missing
  // many.
  constexpr size_t kFurthestBack = 64;
  const auto end = current_.rbegin() + std::min(current_.size(), kFurthestBack);
  const auto amended = std::find_if(current_.rbegin(), end, [&](const TimedAttempt& attempt) {
    return attempt.refused != newly_refused;
  });
  if (amended == end) return;
  amended->refused = true;
  if (Known(retry_after_seconds)) {
    amended->retry_after_seconds = static_cast<float>(retry_after_seconds);
  }
}

void Excerpt::KeepIfBetter() {
  const size_t refusals = std::count_if(current_.begin(), current_.end(), WasRefused);
  if (refusals <= refusals_to_beat_) return;
  refusals_to_beat_ = refusals;
  best_ = current_;
}

// The next run begins with the end of this one, so that its first refusal has attempts before it.
void Excerpt::StartNextRun() {
  KeepIfBetter();
  current_.erase(current_.begin(), current_.end() - current_.size() / kPartsOfRunPerHistory);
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
