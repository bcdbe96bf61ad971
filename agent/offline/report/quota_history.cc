#include "offline/report/quota_history.h"

#include <utility>

namespace throttlewatch {

bool QuotaHistory::Read(const QuotaReading& reading, Time at, double spent) {
  bool changed = false;
  if (Known(reading.limit)) {
    if (reading.limit != limit) remaining_ = kUnknown;
    changed = at != kNoTime && limits.Read(limit, reading.limit, at);
    limit = reading.limit;
  }
  if (Known(reading.remaining)) {
    const double used = limit > 0 ? std::max(0.0, 1 - reading.remaining / limit) : kUnknown;
    if (used > most_used || !Known(most_used)) most_used = used;
    ReadRemaining(reading.remaining, spent);
  }
  return changed;
}

// Adds the step from the previous reading to the totals. Responses can be logged out of order,
// which makes `remaining` rise a little and then fall by as much more, so small rises are added in
// and cancel out. A rise is a refill, and is left out, if it restores over half of what was spent
// since the last one. A step of over half a refill or half the quota is left out too, because it is
// probably a late response from before the refill.
void QuotaHistory::ReadRemaining(double remaining, double spent) {
  // Just after a refill little has been spent, so any rise would pass for another. None is accepted
  // for this many readings. It is a judgement: a window with fewer readings has its refill missed.
  constexpr uint64_t kShortestWindowReadings = 8;
  const double before = std::exchange(remaining_, remaining);
  const double own = spent - std::exchange(spent_, spent);
  highest_ = std::max(highest_, remaining);
  if (!Known(before)) {
    after_refill_ = remaining;
    return;
  }
  const double fall = before - remaining;
  if (++since_refill_ >= kShortestWindowReadings && fall < 0 &&
      -fall > (after_refill_ - before) / 2) {
    last_refill_ = -fall;
    after_refill_ = remaining;
    since_refill_ = 0;
    return;
  }
  const double step = std::abs(fall);
  if (before == 0 && remaining == 0) return;
  if (step > highest_ / 2 || step > last_refill_ / 2) return;
  ++pairs;
  rises += fall < 0 ? 1 : 0;
  fell += fall;
  own_spend += own;
}

}  // namespace throttlewatch
