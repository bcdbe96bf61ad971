// Everything that `report` says about some logs, as plain data, and the ways to print it. Its size
// depends on the number of callers, queues and caches, and not on the logs' length.
#pragma once

#include "alert/options.h"
#include "offline/report/profile.h"
#include "offline/report/quota_meters.h"

namespace throttlewatch {

// One caller, or all of a pool's as if they were one.
struct CallerStudy {
  // Each is kUnknown where the log cannot tell.
  double Retries() const;
  double RetriesPerCall() const;

  Caller caller;
  Profile profile;
  std::vector<TimedAttempt> attempts;  // the excerpt, if it was refused
  size_t pool = 0;                     // in Report::pools
  LimiterFit limiter;
  bool limiter_is_pools = false;  // then its safe pace is this caller's share
  double given_up = kUnknown;
};

// The callers that spend the same quotas: all that have one `provider`, `model` and `key_id`. A
// caller with none of those labels is a pool by itself.
struct Pool {
  Row name;                             // those labels alone, or else its only caller's
  std::vector<size_t> callers;          // in Report::callers, the most refused first
  std::optional<CallerStudy> together;  // if it has several
  QuotaMeters meters;
  std::vector<QuotaStudy> quotas;
};

// How much of something is one service's.
struct ServiceShare {
  std::string service;
  double amount = 0;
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
  Row subject;        // of several callers, the one that was refused most
  std::string title;  // names the subject, or the pool
  std::vector<std::string> services;
  std::string_view subject_kind = "api";  // or "cache" or "queue"
  Time began = kNoTime;
  Time ended = kNoTime;
  std::optional<Share> trouble;  // the requests and refusals while it lasted, if they were counted
  std::string headline;
  std::string evidence;
  std::string advice;
  std::vector<std::pair<std::string_view, double>> figures;  // the evidence, for programs
  std::vector<ServiceShare> paces;  // a second, where the advice shares out a limit
  Series series{1};                 // to draw
  bool ratio_known = true;          // of that series
};

struct Report {
  double span_seconds() const { return Seconds(coverage.last - coverage.first); }
  // Requests a day; kUnknown if the logs span less than an hour.
  double DailyMean(const CallerStudy& study) const;
  // The most of any of its pool's quotas that was used, or of the one with this dimension.
  double QuotaUse(const CallerStudy& study, std::string_view dimension = {}) const;
  // The study of all the pool's traffic.
  const CallerStudy& Whole(const Pool& pool) const {
    return pool.together ? *pool.together : callers[pool.callers.front()];
  }
  // Who used how much of a quota, the largest first.
  std::vector<ServiceShare> Users(const Pool& pool, const QuotaStudy& quota) const;

  AlertOptions thresholds;
  Coverage coverage;
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
  double retries = kUnknown;  // these two are over the callers whose logs can show them
  double given_up = kUnknown;
  uint64_t out_of_credit = 0;
  uint64_t early_retries = 0;
  double ratio = kUnknown;  // over the callers whose ratio is known
  Series timeline{2048};
  std::vector<CallerStudy> callers;  // the most refused first
  std::vector<Pool> pools;           // in the order of their first callers
  std::vector<GaugeStudy> caches;
  std::vector<GaugeStudy> queues;
  std::vector<Finding> findings;  // the worst first
  std::vector<std::string> notes;
};

// Throws UserError.
Report MakeReport(const ReadRequest& request, const AlertOptions& thresholds = {});

// Adds up the amounts of each service, and puts the largest first.
std::vector<ServiceShare> ByService(const std::vector<ServiceShare>& shares);

std::string ReportText(const Report& report);
std::string ReportJson(const Report& report);
std::string ReportHtml(const Report& report);

}  // namespace throttlewatch
