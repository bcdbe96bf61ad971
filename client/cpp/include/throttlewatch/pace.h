// Works out when the next request may go, from what the provider said to the earlier ones. It is
// told no limit. One thread per object (see Pacer), and time is passed in. It remembers the last
// 1,024 responses.
#pragma once

#include <cstdint>
#include <map>

#include "throttlewatch/call.h"

namespace throttlewatch::client {

struct PaceOptions {
  double rate = 10;  // requests a second: where it starts, and the most it recovers to
  Duration max_pause = std::chrono::hours(1);  // however long a header asks for
};

class Pace {
 public:
  // Numbers the requests, from 1, in the order that they were sent.
  using Ticket = uint64_t;

  // Throws std::invalid_argument unless the rate is above zero.
  explicit Pace(const PaceOptions& options);

  // The earliest time for the next request. Any Observe may change it.
  Time Next() const;

  Ticket Send(Time now);
  void Observe(Ticket ticket, const Limits& limits, Time now);

  // Requests a second, before any slowing for a low `remaining`.
  double rate() const { return rate_; }

 private:
  // The newest word on the quota.
  struct Allowance {
    Ticket ticket = 0;
    Time heard_at{};
    double remaining = 0;
    double peak = 0;  // the most that has remained since the last refusal
    Duration reset{};
    bool known = false;
  };

  // The stretch since the rate was last cut.
  struct Run {
    Ticket first = 1;
    Time start{};
    double rate = 0;  // at its start
    double admitted = 0;
    double cost = 0;  // refusals that it has to make up for; none before the first cut
  };

  void NoteAllowance(Ticket ticket, const Limits& limits, Time now);
  void NoteRefusal(Ticket ticket, const Limits& limits, Time now);
  void Cut(Time now);
  void Pause(Duration span, Time now);
  Time Refill() const;
  double Calm(Time now) const;

  PaceOptions options_;
  double rate_;
  Ticket sent_ = 0;
  Time last_slot_{};
  Time paused_until_{};
  Duration blind_pause_{};
  Allowance allowance_;
  std::map<Ticket, Time> resets_;  // as the latest responses gave them
  Run run_;
};

}  // namespace throttlewatch::client
