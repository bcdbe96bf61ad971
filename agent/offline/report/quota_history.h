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
  // `spent` is all that the caller has spent so far. Returns whether the limit has changed.
  bool Read(const QuotaReading& reading, Time at, double spent);

  // Whether the provider began to report it during the log.
  bool IsNew() const {
    return absent_from >= 20 && first_seen != kNoTime && dimension != kDefaultLabel;
  }

  std::string dimension;
  Time first_seen = kNoTime;
  // Earlier responses like the one that first named it, which named only other quotas.
  uint64_t absent_from = 0;
  LimitHistory limits;
  double limit = kUnknown;
  double most_used = kUnknown;  // as a share of the limit

  // Over pairs of readings with no reset between them.
  uint64_t pairs = 0;
  uint64_t rises = 0;
  double fell = 0;
  double own_spend = 0;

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
