// Everything that `report` says about some logs, as plain data, and the ways to print it. Its size
// depends on the number of callers, queues and caches, and not on the logs' length.
#pragma once

#include "offline/report/profile.h"

namespace throttlewatch {

struct CallerStudy {
  // Each is kUnknown where the log cannot tell.
  double Ratio() const;
  double RetriesPerCall() const;
  double QuotaUse() const;  // at its highest

  Caller caller;
  Profile profile;
  std::vector<TimedAttempt> attempts;  // the excerpt, if it was refused
  LimiterFit limiter;
};

// A cache or a queue.
struct GaugeStudy {
  Row row;
  Series series{128};
};

enum class Severity : uint8_t { kCritical, kWarning };

struct Finding {
  std::string_view id;
  Severity severity = Severity::kWarning;
  Row subject;
  std::string_view subject_kind = "api";  // or "cache" or "queue"
  Time began = kNoTime;
  std::string headline;
  std::string evidence;
  std::string advice;
  std::vector<std::pair<std::string_view, double>> figures;  // the evidence, for programs
};

struct Report {
  double span_seconds() const { return Seconds(coverage.last - coverage.first); }
  // Requests a day; kUnknown if the logs span less than an hour.
  double DailyMean(const CallerStudy& study) const;

  Coverage coverage;
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
  uint64_t retries = 0;
  uint64_t early_retries = 0;
  double ratio = kUnknown;  // over the callers whose ratio is known
  Series timeline{2048};
  std::vector<CallerStudy> callers;  // the most refused first
  std::vector<GaugeStudy> caches;
  std::vector<GaugeStudy> queues;
  std::vector<Finding> findings;  // the worst first
  std::vector<std::string> notes;
};

// Throws UserError.
Report MakeReport(const ReadRequest& request);

std::string ReportText(const Report& report);
std::string ReportJson(const Report& report);
std::string ReportHtml(const Report& report);

}  // namespace throttlewatch
