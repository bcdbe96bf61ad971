// The diagnoses. Each is a pure function that finds its pattern in one caller, cache or queue, or
// finds nothing; findings.cc has the table of them. docs/diagnose.md gives their thresholds.
#pragma once

#include <optional>

#include "offline/report/report.h"

namespace throttlewatch {

// The worst first. The callers' limiters must have been inferred.
std::vector<Finding> Diagnose(const Report& report);

// Refusals that began after a clean stretch, with no more traffic than before. Rates are a second.
struct Onset {
  Time at = kNoTime;
  double clean_seconds = 0;
  double calls_before = 0;
  double calls_after = 0;
  double accepted_after = 0;
  double ratio_after = 0;
};

std::optional<Onset> FindOnset(const Report& report, const CallerStudy& study);

// "to 9.5/s", or where no limiter was identified, `otherwise`.
std::string PaceAdvice(const CallerStudy& study, const std::string& otherwise);

// Each fills in the words and figures; the table adds the id, subject and severity.
std::optional<Finding> QuotaLowered(const Report& report, const CallerStudy& study);
std::optional<Finding> SharedQuota(const Report& report, const CallerStudy& study);
std::optional<Finding> RetryStorm(const Report& report, const CallerStudy& study);
std::optional<Finding> NoRetry(const Report& report, const CallerStudy& study);
std::optional<Finding> ScheduledBurst(const Report& report, const CallerStudy& study);
std::optional<Finding> ShortBursts(const Report& report, const CallerStudy& study);
std::optional<Finding> CacheRegression(const GaugeStudy& cache);
std::optional<Finding> BacklogGrowth(const GaugeStudy& queue);

// "a, b, c and 2 more".
std::string SomeNames(const std::vector<const Row*>& rows);

}  // namespace throttlewatch
