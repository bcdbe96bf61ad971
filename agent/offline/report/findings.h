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
  Time ended = kNoTime;  // if traffic went on well after the refusals
  double clean_seconds = 0;
  double calls_before = 0;
  double calls_after = 0;
  double accepted_after = 0;
  double ratio_after = 0;
};

std::optional<Onset> FindOnset(const Report& report, const CallerStudy& study);

// "to 9.5/s", or where no limiter was identified, `otherwise`.
std::string PaceAdvice(const CallerStudy& study, const std::string& otherwise);

// Whether most of its refusals were for billing, or for a quota of tokens.
bool IsOutOfCredit(const CallerStudy& study);
bool IsRefusedForTokens(const CallerStudy& study);

// Its requests, with each call counted once however often it was tried. At least 1.
double Calls(const CallerStudy& study);

// Its refusals whose retries may lie beyond the end of the logs.
double RefusalsAtEnd(const Report& report, const CallerStudy& study);

using Studies = std::vector<const CallerStudy*>;

// Advises `total` in each `window_seconds`, which may be unknown, and gives each service its share.
void AdviseShares(Finding& finding, const Studies& callers, double total, double window_seconds,
                  const std::string& dimension);

// For a pool whose callers together want more than an unchanged limit.
std::optional<Finding> QuotaTooSmall(const Pool& pool, const Studies& callers);

// A finding, and the callers whose refusals it explains, the most refused first.
struct SharedFinding {
  Finding finding;
  Studies callers;
};

// One for each cut, however many callers it hit.
std::vector<SharedFinding> QuotasLowered(const Report& report);

// Each fills in the words and figures; Diagnose adds the id, subject and severity.
std::optional<Finding> OutOfCredit(const Report& report, const CallerStudy& study);
std::optional<Finding> SharedQuota(const Report& report, const CallerStudy& study);
std::optional<Finding> RetryStorm(const Report& report, const CallerStudy& study);
std::optional<Finding> RetryAfterIgnored(const Report& report, const CallerStudy& study);
std::optional<Finding> NoBackoff(const Report& report, const CallerStudy& study);
std::optional<Finding> NoRetry(const Report& report, const CallerStudy& study);
std::optional<Finding> ScheduledBurst(const Report& report, const CallerStudy& study);
std::optional<Finding> ShortBursts(const Report& report, const CallerStudy& study);
std::optional<Finding> CacheRegression(const GaugeStudy& cache);
std::optional<Finding> BacklogGrowth(const GaugeStudy& queue);

// "a, b, c and 2 more".
std::string SomeNames(const std::vector<const Row*>& rows);

}  // namespace throttlewatch
