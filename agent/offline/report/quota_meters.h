// Measures what a pool of callers uses of each of its quotas. Each limit that a quota has had gets
// a meter of its own, so that the traffic under one limit is never set against another. One thread;
// bounded size.
#pragma once

#include <string>
#include <vector>

#include "count/tally.h"
#include "offline/inference/fit.h"
#include "offline/report/window_guess.h"

namespace throttlewatch {

// How much of one quota was used. Each number is kUnknown where the logs cannot tell.
struct QuotaStudy {
  std::string dimension;
  double limit = kUnknown;
  double window_seconds = kUnknown;
  double peak = kUnknown;      // the most that was accepted in one window
  double peak_use = kUnknown;  // as a share of the limit, from 0 to 1
  double needed = kUnknown;    // the limit under which no call would have been refused
  double refused = 0;          // for this quota
  // Limits that were in use beside this one, for keys, models or endpoints that no label tells
  // apart.
  std::vector<QuotaStudy> others;
};

// Whether a quota counts tokens, and not requests.
bool CountsTokens(std::string_view dimension);

class QuotaMeters {
 public:
  explicit QuotaMeters(size_t most_dimensions) : most_dimensions_(most_dimensions) {}

  // `caller` is the key of the event's caller.
  void Add(uint64_t caller, const Event& event, Time at, const Verdict& verdict);

  // For an attempt that has turned out to be another pool's.
  void TakeBack(const MovedCounts& moved, Time at);

  // The requests, and the refusals among them, while the quota had this limit.
  Share Under(std::string_view dimension, double limit) const;

  // One for each quota, by its latest limit. `fit` stands in for what the responses do not say.
  std::vector<QuotaStudy> Study(const LimiterFit& fit) const;

 private:
  struct Meter {
    double limit = kUnknown;
    Time first = kNoTime;
    Time last = kNoTime;
    Share traffic;
    double blamed = 0;
    double most_used = kUnknown;  // by `remaining`, as a share of the limit
    WindowPeaks peaks;
    WindowGuess window;
  };

  struct Dimension {
    Meter& MeterOf(uint64_t caller);

    std::string name;
    double TokenUsage::*tokens = nullptr;  // null if it counts requests
    double tokens_seen = 0;
    double token_counts = 0;
    std::vector<Meter> meters;
    // A line with no limit goes to the meter of the last one that its caller was told. For callers
    // that log none, that of the leader stands in: the first that did, or the last one refused.
    boost::unordered_flat_map<uint64_t, size_t> meter_of_caller;
    uint64_t leader = 0;
    size_t leaders_meter = 0;
  };

  static void Measure(Dimension& dimension, Meter& meter, const Event& event, Time at,
                      const Verdict& verdict);
  static QuotaStudy Study(const Dimension& dimension, const Meter& meter, const LimiterFit& fit);
  static QuotaStudy Study(const Dimension& dimension, const LimiterFit& fit);
  void Read(uint64_t caller, const QuotaReading& reading, Time at, bool refused);

  size_t most_dimensions_;
  std::vector<Dimension> named_;  // by responses
  // All the traffic. A quota that is first named later on starts from these.
  Dimension requests_{.name = "requests", .meters = std::vector<Meter>(1)};
  Dimension tokens_{.name = "tokens",
                    .tokens = &TokenUsage::all};  // no meter until some are logged
};

}  // namespace throttlewatch
