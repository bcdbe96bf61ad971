// The words and cells that the text and the HTML of a report have in common. Pure functions. Text
// from logs is not escaped yet.
#pragma once

#include "offline/report/report.h"

namespace throttlewatch {

using Cells = std::vector<std::string>;

inline constexpr double kPercentInWhole = 100;

// "api.log, 2027-01-02 02:00:00 to 02:01:07 UTC (1m8s)"
std::string Scope(const Coverage& coverage);

// What to say in place of findings.
std::string NothingFound(const Report& report);

// "checkout, mail and search"
std::string ServicesWords(const Finding& finding);

std::string_view SeverityName(Severity severity);

// The inventory: its headings, then a row for each of the first `most` callers. A column with
// nothing known in it is left out.
std::vector<Cells> Inventory(const Report& report, size_t most);

// "1,187", or "unknown".
std::string CountOrUnknown(double count);

// The Quotas section: its headings, then a row for each of the `most` fullest quotas that have a
// limit, a refusal or tokens. The last cell says who used it. `count` is how many there are.
std::vector<Cells> QuotaRows(const Report& report, size_t most, size_t& count);

// The pools and callers that were refused and have a limiter of their own, the most refused first.
std::vector<const CallerAnalysis*> CallersWithLimiters(const Report& report);

// "token_bucket, 100 per 10s, burst 20; safe pace 9/s"
std::string LimiterWords(const LimiterFit& fit);

// The label for a time on an axis with this step. It leaves out what all the labels share or what
// is finer than the step: "02:00:05", "01-02 02:00" or "2027-01-02".
std::string Tick(Time time, Duration step, const Coverage& coverage);

}  // namespace throttlewatch
