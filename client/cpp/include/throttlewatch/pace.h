// Decides when the next request may be sent. It is never told the provider's limit, and learns it
// from the responses. It is not thread-safe (see Pacer) and reads no clock. It remembers the reset
// times of the last 1,024 responses.
//
// After a provider lowers its limit, the share of requests refused depends on what the provider's
// responses say. In simulation it stays within:
//
//   provider sends         limit's window   median run   99 runs in 100
//   remaining and reset    10 to 60 s       0.2%         0.5%
//                          1 to 2 s         0.3%         1.0%
//   only Retry-After       10 to 60 s       0.6%         1.5%
//                          1 to 2 s         0.8%         2.0%
//   no rate-limit header   10 to 60 s       2.9%         6.5%
//                          1 to 2 s         1.1%         3.0%
//
// "How well it paces" in docs/client.md gives the method, and how much of the quota is used.
#pragma once

#include <cstdint>
#include <map>

#include "throttlewatch/call.h"

namespace throttlewatch::client {

struct PaceOptions {
  double rate = 10;  // requests a second: both the starting rate and the maximum
  Duration max_pause = std::chrono::hours(1);  // caps any wait that a header asks for
};

class Pace {
 public:
  // Numbers the requests, from 1, in the order that they were sent.
  using Ticket = uint64_t;

  // Throws std::invalid_argument unless the rate is above zero.
  explicit Pace(const PaceOptions& options);

  // The earliest time for the next request. Each call of Observe may change it.
  Time Next() const;

  // Records that a request is being sent. Pass its ticket to Observe when the response arrives.
  Ticket Send(Time now);
  void Observe(Ticket ticket, const Limits& limits, Time now);

  // The current rate in requests a second, not counting any slowdown for a low `remaining`.
  double rate() const { return rate_; }

 private:
  // What the response to the newest request said about the quota.
  struct QuotaState {
    Ticket ticket = 0;
    Time received_at{};
    double remaining = 0;
    double peak = 0;  // the highest `remaining` since the last refusal; estimates the quota's size
    Duration reset{};
    bool known = false;  // false if that response was a refusal or had no `remaining`
  };

  // The period since the rate was last cut.
  struct Period {
    Ticket first_ticket = 1;  // earlier requests were already in flight at the last refusal
    Time start{};             // the end of the last refusal's pause
    double initial_rate = 0;
    double admitted = 0;  // requests that were not refused
    // The refusals that this period's successes must outweigh before it counts as stable. It is 0
    // until the first cut.
    double refusal_debt = 0;
  };

  void UpdateQuota(Ticket ticket, const Limits& limits, Time now);
  void HandleRefusal(Ticket ticket, const Limits& limits, Time now);
  void CutRate(Time now);
  void Pause(Duration span, Time now);
  Time NextRefill() const;
  double Stability(Time now) const;

  PaceOptions options_;
  double rate_;
  Ticket sent_ = 0;
  Time last_slot_{};  // when the last request was due, or when it was sent if that was much later
  Time paused_until_{};
  Duration fallback_pause_{};  // the pause after a refusal that does not say how long to wait
  QuotaState quota_;
  std::map<Ticket, Time> resets_;  // the reset time from each recent response
  Period period_;
};

}  // namespace throttlewatch::client
