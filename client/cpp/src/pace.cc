#include "throttlewatch/pace.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "common/time.h"

// The constants were chosen with tests/client/simulation.h.
namespace throttlewatch::client {
namespace {

// A run is calm once it has made up for the refusals before it, and for the pause.
constexpr double kCalmRequestsPerRefusal = 250;
constexpr double kCalmSeconds = 15;
constexpr double kGrowthWhenCalm = 0.08;
constexpr double kDebtCarried = 0.5;

constexpr double kGentleCut = 0.8;
constexpr double kDeepestCut = 0.4;
constexpr double kShareOfMeasured = 0.92;
constexpr double kSlowestRate = 1.0 / 3600;

// Providers round Retry-After up to whole seconds, so this much of a pause may have been idle.
constexpr double kRoundingSeconds = 0.8;

// The longest gap for a low `remaining` is this share of the reset, or if that is short, seconds.
constexpr double kLowGapShare = 0.1;
constexpr double kLowGapSeconds = 0.5;
constexpr size_t kMostResets = 1024;

// For a provider that does not say how long to wait.
constexpr Duration kFirstBlindPause = std::chrono::seconds(1);
constexpr Duration kLongestBlindPause = std::chrono::seconds(60);

// The `remaining` below which it slows: a few, and a smaller share the larger the quota is.
double LowMark(double peak) {
  return std::min(std::max(std::min(std::sqrt(peak), 0.15 * peak), 3.0), peak / 2);
}

}  // namespace

Pace::Pace(const PaceOptions& options) : options_(options), rate_(options.rate) {
  if (!std::isfinite(rate_) || rate_ <= 0) {
    throw std::invalid_argument("a pace's rate must be a number of requests a second, above 0");
  }
  run_.rate = rate_;
}

Time Pace::Next() const {
  double gap = 1 / rate_;
  Time earliest = paused_until_;
  if (allowance_.known) {
    const double left = allowance_.remaining - static_cast<double>(sent_ - allowance_.ticket);
    const double low = LowMark(allowance_.peak);
    if (left < 1) {
      earliest = std::max(earliest, Refill());
    } else if (left < low) {
      // The gap grows geometrically, and so passes the one at which the quota refills, whatever
      // its scale.
      const double reset = Seconds(allowance_.reset);
      const double longest = std::max({gap, reset * kLowGapShare, std::min(reset, kLowGapSeconds)});
      gap *= std::pow(longest / gap, 1 - left / low);
    }
  }
  return std::max(earliest, last_slot_ + FromSeconds(gap));
}

// Whatever the limiter, a request's share of the quota is back by the reset that came with it. So
// if the quota holds N, there is room once the reset of the Nth request before has passed.
Time Pace::Refill() const {
  const Time whole = std::max(last_slot_, allowance_.heard_at) + allowance_.reset;
  const auto between = static_cast<Ticket>(std::min(allowance_.peak, static_cast<double>(sent_)));
  const auto found = resets_.lower_bound(sent_ - between);
  return found == resets_.end() ? whole : std::min(whole, found->second);
}

Pace::Ticket Pace::Send(Time now) {
  // A thread that wakes a little late must not lower the rate, but idleness earns no burst.
  const Time due = std::min(Next(), now);
  last_slot_ = Seconds(now - due) < 0.5 / rate_ ? due : now;
  return ++sent_;
}

void Pace::Observe(Ticket ticket, const Limits& limits, Time now) {
  NoteAllowance(ticket, limits, now);
  if (limits.refused) return NoteRefusal(ticket, limits, now);
  if (limits.retry_after) Pause(*limits.retry_after, now);
  if (ticket >= run_.first) blind_pause_ = {};
  ++run_.admitted;
  // Evenly while it is near the rate that was refused, and then ever faster: the limit may be gone.
  const double calm = Calm(now);
  const double growth = kGrowthWhenCalm * std::max(calm, calm * calm * calm / 9);
  rate_ = std::min(options_.rate, run_.rate * (1 + growth));
}

void Pace::NoteAllowance(Ticket ticket, const Limits& limits, Time now) {
  if (ticket < allowance_.ticket) return;
  const double remaining = limits.remaining.value_or(0);
  double peak = limits.refused ? 0 : std::max(allowance_.peak, remaining);
  if (limits.limit) peak = std::min(peak, std::max(*limits.limit - 1, 0.0));
  allowance_ = {.ticket = ticket,
                .heard_at = now,
                .remaining = remaining,
                .peak = peak,
                .reset = std::min(limits.reset.value_or(kFirstBlindPause), options_.max_pause),
                .known = limits.remaining && !limits.refused};
  if (allowance_.known) resets_[ticket] = now + allowance_.reset;
  if (resets_.size() > kMostResets) resets_.erase(resets_.begin());
}

void Pace::NoteRefusal(Ticket ticket, const Limits& limits, Time now) {
  // Requests that were on the wire at the last cut say nothing about the new rate.
  const bool news = ticket >= run_.first;
  if (news) blind_pause_ = std::clamp(2 * blind_pause_, kFirstBlindPause, kLongestBlindPause);
  Duration asked = limits.retry_after.value_or(Duration{});
  if (!limits.retry_after && limits.remaining == 0) asked = limits.reset.value_or(Duration{});
  Pause(asked > Duration{} ? asked : blind_pause_, now);

  if (news && (run_.cost == 0 || run_.admitted > 0)) {
    Cut(now);
  } else {
    ++run_.cost;
  }
  if (news) run_.first = sent_ + 1;
  run_.start = paused_until_;
}

void Pace::Cut(Time now) {
  double rate = rate_ * kGentleCut;
  // The quota was empty at both ends of the run, so what was admitted between them measures it. A
  // calm run is too long for that: the limit may have changed in it.
  if (run_.cost > 0 && Calm(now) < 1) {
    const double idle = kRoundingSeconds * std::min(Seconds(paused_until_ - now), 1.0);
    const double span = std::max(Seconds(paused_until_ - run_.start) - idle, 1e-6);
    rate = std::clamp(kShareOfMeasured * run_.admitted / span, rate_ * kDeepestCut, rate);
  }
  rate_ = std::max(rate, std::min(kSlowestRate, options_.rate));
  const double debt = std::max(run_.cost - run_.admitted / kCalmRequestsPerRefusal, 0.0);
  run_ = {.rate = rate_, .cost = 1 + kDebtCarried * debt};
}

void Pace::Pause(Duration span, Time now) {
  paused_until_ = std::max(paused_until_, now + std::min(span, options_.max_pause));
}

// Passes 1 when the run becomes calm.
double Pace::Calm(Time now) const {
  return std::min(run_.admitted / (kCalmRequestsPerRefusal * std::max(run_.cost, 1.0)),
                  std::max(Seconds(now - run_.start), 0.0) / kCalmSeconds);
}

}  // namespace throttlewatch::client
