#include "offline/inference/limiter.h"

#include <algorithm>
#include <cmath>

namespace throttlewatch {
namespace {

// Keeps rounding from refusing a request that comes exactly on time.
constexpr double kTokenSlack = 1e-9;

Duration RoundedUp(double seconds) {
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

FixedWindow FixedWindow::FromFirstRequest(int64_t limit, Duration window) {
  FixedWindow limiter(limit, window, Time::min());
  limiter.aligned_ = false;
  return limiter;
}

Admission FixedWindow::Admit(Time now) {
  if (now >= end_ || used_ == 0) {
    const Duration into = aligned_ ? ((now - end_) % window_ + window_) % window_ : Duration{};
    end_ = now - into + window_;
    used_ = 0;
  }
  const Duration left = end_ - now;
  if (used_ >= limit_) return {.reset = left, .retry_after = left};
  ++used_;
  return {.admitted = true, .remaining = limit_ - used_, .reset = left};
}

Admission SlidingWindow::Admit(Time now) {
  while (!admitted_.empty() && admitted_.front() + window_ <= now) admitted_.pop_front();
  if (std::ssize(admitted_) >= limit_) {
    return {.reset = admitted_.back() + window_ - now,
            .retry_after = *(admitted_.end() - limit_) + window_ - now};
  }
  admitted_.push_back(now);
  return {.admitted = true, .remaining = limit_ - std::ssize(admitted_), .reset = window_};
}

double TokenBucket::Interval() const { return Seconds(window_) / static_cast<double>(limit_); }

Admission TokenBucket::Admit(Time now) {
  const double interval = Interval();
  spent_ = std::max(0.0, spent_ - Seconds(now - last_) / interval);
  last_ = now;
  const double tokens = static_cast<double>(burst_) - spent_;
  if (tokens + kTokenSlack < 1) {
    return {.reset = RoundedUp(spent_ * interval),
            .retry_after = RoundedUp((1 - tokens) * interval)};
  }
  ++spent_;
  return {.admitted = true,
          .remaining = static_cast<int64_t>(tokens + kTokenSlack) - 1,
          .reset = RoundedUp(spent_ * interval)};
}

void TokenBucket::SetLimit(int64_t limit) {
  const double scale = static_cast<double>(limit) / static_cast<double>(limit_);
  burst_ = std::max<int64_t>(1, std::llround(static_cast<double>(burst_) * scale));
  spent_ = std::min(spent_, static_cast<double>(burst_));
  limit_ = limit;
}

Admission LeakyBucket::Admit(Time now) {
  Admission answer = places_.Admit(now);
  if (answer.admitted) answer.delay = FromSeconds((places_.spent_ - 1) * places_.Interval());
  return answer;
}

Duration WindowForRate(double per_second) {
  return std::max(Duration(1), FromSeconds(kLimitForAnyRate / per_second));
}

Admission Admit(Limiter& limiter, Time now) {
  return std::visit([now](auto& model) { return model.Admit(now); }, limiter);
}

void SetLimit(Limiter& limiter, int64_t limit) {
  std::visit([limit](auto& model) { model.SetLimit(limit); }, limiter);
}

}  // namespace throttlewatch
