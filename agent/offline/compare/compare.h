// Compares two sets of traffic, called sides: before and after a change, or the other callers and a
// canary. Memory use depends only on the number of callers. docs/diagnose.md gives the thresholds.
#pragma once

#include "offline/logs/merge.h"

namespace throttlewatch {

enum class Judgement : uint8_t { kWorse, kTooLittleData, kBetter, kHigher, kLower, kSame };

enum class Measure : uint8_t { kTraffic, kRatio, kRetryRate, kLatency, kLimit, kOutOfCredit };

struct Difference {
  Measure measure = Measure::kTraffic;
  double before = kUnknown;
  double after = kUnknown;
  double deviations = kUnknown;
  Judgement judgement = Judgement::kTooLittleData;
  std::string dimension;  // the quota dimension, for Measure::kLimit
};

struct ComparedCaller {
  Row row;  // its service is empty if the canary is a service
  std::array<uint64_t, 2> requests{};
  std::array<uint64_t, 2> rate_limited{};
  std::vector<Difference> differences;
  Judgement judgement = Judgement::kSame;  // kWorse, kTooLittleData or kSame
};

struct Comparison {
  std::array<std::string, 2> side_names = {"before", "after"};
  std::array<Time, 2> first{};
  std::array<Time, 2> last{};
  ComparedCaller total;
  std::vector<ComparedCaller> callers;     // the worst first
  Judgement judgement = Judgement::kSame;  // kWorse, kTooLittleData or kSame
  std::vector<std::string> notes;
};

struct Canary {
  std::string label;  // "service", or a label that the request's options extract
  std::string value;
};

// Each throws UserError.
Comparison CompareLogs(const ReadRequest& before, const ReadRequest& after);
Comparison CompareAt(const ReadRequest& request, Time split);
Comparison CompareCanary(const ReadRequest& request, const Canary& canary);

std::string ComparisonText(const Comparison& comparison);
std::string ComparisonJson(const Comparison& comparison);

}  // namespace throttlewatch
