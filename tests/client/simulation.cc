#include "client/simulation.h"

#include <algorithm>
#include <map>
#include <random>

#include "offline/inference/limiter.h"
#include "throttlewatch/pace.h"

namespace throttlewatch::client::test {
namespace {

constexpr Time kSimulationStart{std::chrono::seconds(1'800'000'000)};

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario)
      : scenario_(scenario),
        random_(scenario.seed),
        window_(std::chrono::seconds(scenario.window_seconds)),
        quota_(static_cast<double>(scenario.limit) / scenario.window_seconds),
        limit_(std::llround(static_cast<double>(scenario.limit) *
                            Between(2, scenario.max_tightening))),
        limiter_(MakeLimiter()),
        pace_({.rate = static_cast<double>(limit_) / scenario.window_seconds * Between(0.6, 0.95)}),
        idle_workers_(static_cast<int>(Between(1, 9))),
        // Capped so that the pacer limits the rate, and not the number of workers.
        latency_(std::min(Between(0.002, scenario.max_latency), idle_workers_ / quota_ / 4)),
        tightens_at_(kSimulationStart +
                     FromSeconds(Between(1, 2) * scenario.window_seconds + scenario.page_seconds)),
        ends_at_(tightens_at_ +
                 FromSeconds(std::max({2000 / quota_, 10.0 * scenario.window_seconds, 60.0}))) {}

  Figures Run() {
    while (now_ < ends_at_) {
      const Time next_send = idle_workers_ > 0 ? std::max(now_, pace_.Next()) : Time::max();
      if (in_flight_.empty() || next_send < in_flight_.begin()->first) {
        now_ = next_send;
        --idle_workers_;
        in_flight_.emplace(now_ + OneWayDelay(), Message{pace_.Send(now_)});
        continue;
      }
      const auto next = in_flight_.extract(in_flight_.begin());
      now_ = next.key();
      if (const Message& message = next.mapped(); message.answer) {
        pace_.Observe(message.ticket, *message.answer, now_);
        ++idle_workers_;
      } else {
        Serve(message.ticket);
      }
    }
    return {.refused = refused_ / (refused_ + admitted_),
            .used = admitted_ / (quota_ * Seconds(ends_at_ - tightens_at_)),
            .worst_on_page = worst_on_page_};
  }

 private:
  struct Message {
    Pace::Ticket ticket;
    std::optional<Limits> answer;  // empty for a request on its way to the provider
  };

  // Returns a uniform random number. <random>'s distributions are avoided because their values
  // differ between standard libraries.
  double Between(double least, double most) {
    return least + (most - least) * static_cast<double>(random_() >> 11) * 0x1p-53;
  }

  Duration OneWayDelay() { return FromSeconds(latency_ * Between(0.25, 0.75)); }

  // A bucket holds from a tenth of a window's quota to all of it, and at least 5.
  Limiter MakeLimiter() {
    const double share = std::max(Between(0.1, 1), 5.0 / static_cast<double>(scenario_.limit));
    const int64_t size = std::llround(static_cast<double>(limit_) * share);
    switch (scenario_.limiter) {
      case LimiterKind::kFixedWindow:
        return FixedWindow(limit_, window_, Time(FromSeconds(Between(0, 60))));
      case LimiterKind::kSlidingWindow:
        return SlidingWindow(limit_, window_);
      case LimiterKind::kTokenBucket:
        return TokenBucket(limit_, window_, size);
      default:
        return LeakyBucket(limit_, window_, size);
    }
  }

  void Serve(Pace::Ticket ticket) {
    const bool tightened = now_ >= tightens_at_;
    if (tightened && limit_ != scenario_.limit) SetLimit(limiter_, limit_ = scenario_.limit);
    const Admission admission = Admit(limiter_, now_);
    if (tightened) ++(admission.admitted ? admitted_ : refused_);
    if (scenario_.page_seconds > 0) UpdateStatusPage(admission.admitted, tightened);
    Limits limits{.refused = !admission.admitted};
    if (limits.refused && scenario_.headers != Headers::kNone) {
      limits.retry_after = std::chrono::ceil<std::chrono::seconds>(admission.retry_after);
    }
    if (scenario_.headers == Headers::kRemaining) {
      // Half of the providers also send the limit itself.
      if (scenario_.seed % 2 == 0) limits.limit = static_cast<double>(limit_);
      limits.remaining = static_cast<double>(admission.remaining);
      limits.reset = std::chrono::ceil<std::chrono::seconds>(admission.reset);
    }
    in_flight_.emplace(now_ + admission.delay + OneWayDelay(), Message{ticket, limits});
  }

  void UpdateStatusPage(bool admitted, bool tightened) {
    page_requests_.push_back(now_);
    if (!admitted) page_refusals_.push_back(now_);
    const Time oldest = now_ - std::chrono::seconds(scenario_.page_seconds);
    for (std::deque<Time>* times : {&page_requests_, &page_refusals_}) {
      while (!times->empty() && times->front() < oldest) times->pop_front();
    }
    if (!tightened) return;
    worst_on_page_ = std::max(worst_on_page_, static_cast<double>(page_refusals_.size()) /
                                                  static_cast<double>(page_requests_.size()));
  }

  const Scenario scenario_;
  std::mt19937_64 random_;
  const Duration window_;
  const double quota_;  // requests a second, once tightened
  int64_t limit_;
  Limiter limiter_;
  Pace pace_;
  int idle_workers_;
  const double latency_;
  const Time tightens_at_;
  const Time ends_at_;
  Time now_ = kSimulationStart;
  std::multimap<Time, Message> in_flight_;
  double admitted_ = 0;
  double refused_ = 0;
  std::deque<Time> page_requests_;
  std::deque<Time> page_refusals_;
  double worst_on_page_ = 0;
};

}  // namespace

Figures Simulate(const Scenario& scenario) { return Simulation(scenario).Run(); }

}  // namespace throttlewatch::client::test
