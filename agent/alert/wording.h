// What an alert says to a person, in a log, on the page or in a chat. Pure functions. Text from
// logs comes out printable, but not escaped for any markup.
#pragma once

#include <string>
#include <vector>

#include "alert/alert.h"

namespace throttlewatch {

// "report-worker is rate limited on fable.report.create"
std::string Summary(const Alert& alert);

// The ratio and counts.
std::string Figures(const Alert& alert);

// Retry-After, the quota, early retries and a request id, as far as they are known.
std::string Details(const Alert& alert);

std::string NextStep(const Alert& alert);

// Details and NextStep on a line each; nothing for an alert that needs no action.
std::string Advice(const Alert& alert);

// "CRITICAL", "WARNING", or for one that has ended "RESOLVED (critical)", or if it ended because
// its caller stopped, "SILENT, NOT RESOLVED (critical)".
std::string Heading(const Alert& alert);

// The alerts to show a person: firing before resolved and the worst first, without the warning that
// accompanies a critical alert.
std::vector<const Alert*> WorstFirst(const Alerts& alerts);

}  // namespace throttlewatch
