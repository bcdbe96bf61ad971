// What one caller's responses said about one quota over time: each limit that it had, and how fast
// `remaining` fell against what the caller spent. One thread; bounded size.
#pragma once

#include <string>

#include "common/time.h"
#include "count/limit_history.h"
#include "event/event.h"

namespace throttlewatch {

class QuotaHistory {
 public:
  // A quota is new only if this many responses came without it. It is a judgement: a provider may
  // name different quotas in different responses, so a few without it prove nothing.
  static constexpr uint64_t kFewestResponsesBeforeNew = 20;

  // `spent` is all that the caller has spent so far. Returns whether the limit has changed.
  bool Read(const QuotaReading& reading, Time at, double spent);

  // Whether the provider began to report it during the log.
  bool IsNew() const {
    return absent_from >= kFewestResponsesBeforeNew && first_seen != kNoTime &&
           dimension != kDefaultLabel;
  }

  std::string dimension;
  Time first_seen = kNoTime;
  // How many responses named only other quotas before one named this. Only those with the same
  // outcome as that one, accepted or refused, are counted.
  uint64_t absent_from = 0;
  LimitHistory limits;
  double limit = kUnknown;
  double most_used = kUnknown;  // as a share of the limit

  // Totals over the pairs of consecutive readings of `remaining` that have no refill between them.
  uint64_t pairs = 0;
  uint64_t rises = 0;    // the pairs in which it went up
  double fell = 0;       // its net fall
  double own_spend = 0;  // what this caller spent meanwhile

 private:
  void ReadRemaining(double remaining, double spent);

  double remaining_ = kUnknown;
  double spent_ = 0;
  double highest_ = 0;
  double last_refill_ = kUnknown;
  double after_refill_ = kUnknown;
  uint64_t since_refill_ = 0;
};

}  // namespace throttlewatch
