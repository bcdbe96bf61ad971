#include "throttlewatch/pace.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <stdexcept>

#include "common/time.h"

// The constants were tuned with the simulation in tests/client/simulation.h, on seeds 0 to 99.
namespace throttlewatch::client {
namespace {

// A period is stable once it has had this many successes for each refusal that it must outweigh,
// and has lasted this long, which makes up for the time lost in the pause.
constexpr double kStableRequestsPerRefusal = 250;
constexpr double kStableSeconds = 15;
// How much the rate has grown by the time that a period becomes stable.
constexpr double kGrowthWhenStable = 0.08;
// Growth is linear until Stability() reaches this value, and cubic after it.
constexpr double kCubicGrowthFrom = 3;
// The share of a period's unpaid refusal debt that the next period inherits.
constexpr double kDebtCarried = 0.5;

// A cut multiplies the rate by a factor between these two.
constexpr double kGentlestCut = 0.8;
constexpr double kDeepestCut = 0.4;
// When the provider's rate can be measured, aim this far under it.
constexpr double kShareOfMeasured = 0.92;
constexpr double kSlowestRate = 1.0 / 3600;

// Providers round Retry-After up to whole seconds. For about this much of a pause, the quota may
// already have been available, so that time is left out when the provider's rate is measured.
constexpr double kRoundingSeconds = 0.8;

// As `remaining` nears 0, the gap between requests widens to a tenth of the reset time. For short
// resets it widens to half a second instead, or to the whole reset time if that is less.
constexpr double kLowGapShare = 0.1;
constexpr double kLowGapSeconds = 0.5;
constexpr size_t kMaxResets = 1024;

// If a refusal does not say how long to wait, the pause doubles from the first to the longest.
constexpr Duration kFirstFallbackPause = std::chrono::seconds(1);
constexpr Duration kLongestFallbackPause = std::chrono::seconds(60);

// Returns the `remaining` below which requests slow down, for a quota of about `peak`. For example,
// it is 3 for a quota of 10, 10 for 100, and 100 for 10,000. It is never over half of the quota.
double SlowdownThreshold(double peak) {
  constexpr double kShareOfSmallQuota = 0.15;
  constexpr double kMinRequests = 3;
  const double threshold = std::min(std::sqrt(peak), kShareOfSmallQuota * peak);
  return std::min(std::max(threshold, kMinRequests), peak / 2);
}

}  // namespace

Pace::Pace(const PaceOptions& options) : options_(options), rate_(options.rate) {
  if (!std::isfinite(rate_) || rate_ <= 0) {
    throw std::invalid_argument("a pace's rate must be a number of requests a second, above 0");
  }
  period_.initial_rate = rate_;
}

Time Pace::Next() const {
  assert(rate_ > 0 && rate_ <= options_.rate);
  double gap = 1 / rate_;
  Time earliest = paused_until_;
  if (quota_.known) {
    // Requests sent since that response will use up some of what it said was remaining.
    const double left = quota_.remaining - static_cast<double>(sent_ - quota_.ticket);
    const double low = SlowdownThreshold(quota_.peak);
    if (left < 1) {
      earliest = std::max(earliest, NextRefill());
    } else if (left < low) {
      // The quota's refill rate is unknown. Widening the gap geometrically covers several orders of
      // magnitude in a few requests, so at some point the pace matches that rate.
      const double reset = Seconds(quota_.reset);
      const double longest = std::max({gap, reset * kLowGapShare, std::min(reset, kLowGapSeconds)});
      gap *= std::pow(longest / gap, 1 - left / low);
    }
  }
  return std::max(earliest, last_slot_ + FromSeconds(gap));
}

// Returns when an exhausted quota will have room for one more request. With any kind of limiter,
// the unit that a request used is available again by the reset time in its response. So for a quota
// of N, there is room once the reset time of the Nth most recent request has passed.
Time Pace::NextRefill() const {
  const Time full_reset = std::max(last_slot_, quota_.received_at) + quota_.reset;
  const auto quota_size = static_cast<Ticket>(std::min(quota_.peak, static_cast<double>(sent_)));
  const auto found = resets_.lower_bound(sent_ - quota_size);
  return found == resets_.end() ? full_reset : std::min(full_reset, found->second);
}

Pace::Ticket Pace::Send(Time now) {
  // If the request is less than half a gap late, measure the next gap from when it was due, so that
  // late wake-ups do not lower the rate. Otherwise measure from `now`, so that idle time does not
  // turn into a burst.
  const Time due = std::min(Next(), now);
  last_slot_ = Seconds(now - due) < 0.5 / rate_ ? due : now;
  return ++sent_;
}

void Pace::Observe(Ticket ticket, const Limits& limits, Time now) {
  UpdateQuota(ticket, limits, now);
  if (limits.refused) return HandleRefusal(ticket, limits, now);
  if (limits.retry_after) Pause(*limits.retry_after, now);
  if (ticket >= period_.first_ticket) fallback_pause_ = {};
  ++period_.admitted;
  // Raise the rate slowly while it is near the rate that was refused. After a long time without a
  // refusal raise it faster and faster, because the provider may have lifted the limit.
  const double stability = Stability(now);
  const double growth =
      kGrowthWhenStable * std::max(stability, stability * stability * stability /
                                                  (kCubicGrowthFrom * kCubicGrowthFrom));
  rate_ = std::min(options_.rate, period_.initial_rate * (1 + growth));
}

void Pace::UpdateQuota(Ticket ticket, const Limits& limits, Time now) {
  if (ticket < quota_.ticket) return;  // a newer request has already been answered
  const double remaining = limits.remaining.value_or(0);
  double peak = limits.refused ? 0 : std::max(quota_.peak, remaining);
  if (limits.limit) peak = std::min(peak, std::max(*limits.limit - 1, 0.0));
  quota_ = {.ticket = ticket,
            .received_at = now,
            .remaining = remaining,
            .peak = peak,
            .reset = std::min(limits.reset.value_or(kFirstFallbackPause), options_.max_pause),
            .known = limits.remaining && !limits.refused};
  if (quota_.known) resets_[ticket] = now + quota_.reset;
  if (resets_.size() > kMaxResets) resets_.erase(resets_.begin());
}

void Pace::HandleRefusal(Ticket ticket, const Limits& limits, Time now) {
  // A request that was already in flight at the last cut was sent at the old rate, so its refusal
  // says nothing about the new one.
  const bool sent_at_current_rate = ticket >= period_.first_ticket;
  if (sent_at_current_rate)
    fallback_pause_ = std::clamp(2 * fallback_pause_, kFirstFallbackPause, kLongestFallbackPause);
  Duration asked = limits.retry_after.value_or(Duration{});
  if (!limits.retry_after && limits.remaining == 0) asked = limits.reset.value_or(Duration{});
  Pause(asked > Duration{} ? asked : fallback_pause_, now);

  // If nothing has succeeded since the last cut, the quota is simply still empty. That is no reason
  // to cut again.
  if (sent_at_current_rate && (period_.refusal_debt == 0 || period_.admitted > 0)) {
    CutRate(now);
  } else {
    ++period_.refusal_debt;
  }
  if (sent_at_current_rate) period_.first_ticket = sent_ + 1;
  period_.start = paused_until_;
}

void Pace::CutRate(Time now) {
  double rate = rate_ * kGentlestCut;
  // This period began and ended with a refusal, so the quota was empty at both ends, and the
  // requests admitted in between measure the provider's rate. A stable period is not used for this,
  // because it is long enough for the limit to have changed partway through.
  if (period_.refusal_debt > 0 && Stability(now) < 1) {
    const double idle = kRoundingSeconds * std::min(Seconds(paused_until_ - now), 1.0);
    const double span = std::max(Seconds(paused_until_ - period_.start) - idle, 1e-6);
    rate = std::clamp(kShareOfMeasured * period_.admitted / span, rate_ * kDeepestCut, rate);
  }
  rate_ = std::max(rate, std::min(kSlowestRate, options_.rate));
  const double debt =
      std::max(period_.refusal_debt - period_.admitted / kStableRequestsPerRefusal, 0.0);
  period_ = {.initial_rate = rate_, .refusal_debt = 1 + kDebtCarried * debt};
}

void Pace::Pause(Duration span, Time now) {
  paused_until_ = std::max(paused_until_, now + std::min(span, options_.max_pause));
}

// Measures how long the period has gone without a cut: 0 at its start, 1 when it becomes stable,
// and more after that.
double Pace::Stability(Time now) const {
  return std::min(
      period_.admitted / (kStableRequestsPerRefusal * std::max(period_.refusal_debt, 1.0)),
      std::max(Seconds(now - period_.start), 0.0) / kStableSeconds);
}

}  // namespace throttlewatch::client
