#include "offline/report/findings.h"

#include "offline/print/words.h"

namespace throttlewatch {
namespace {

struct CallerDiagnosis {
  std::string_view id;
  std::optional<Finding> (*find)(const Report&, const CallerStudy&);
};

// For one caller, causes come before what makes them worse.
constexpr auto kCallerDiagnoses = std::to_array<CallerDiagnosis>({
    {"quota_lowered", QuotaLowered},
    {"scheduled_burst", ScheduledBurst},
    {"shared_quota", SharedQuota},
    {"short_bursts", ShortBursts},
    {"retry_storm", RetryStorm},
    {"no_retry", NoRetry},
});

struct GaugeDiagnosis {
  std::string_view id;
  std::string_view subject_kind;
  std::vector<GaugeStudy> Report::*studies;
  std::optional<Finding> (*find)(const GaugeStudy&);
};

constexpr auto kGaugeDiagnoses = std::to_array<GaugeDiagnosis>({
    {"cache_regression", "cache", &Report::caches, CacheRegression},
    {"backlog_growth", "queue", &Report::queues, BacklogGrowth},
});

// The critical alert's threshold, over the time since the trouble began.
Severity SeverityOf(const CallerStudy& study, Time began) {
  const Series& series = study.profile.series;
  const Bin since = series.Sum(began - series.step(), Time::max());
  const double ratio = std::fmax(study.Ratio(), Quotient(since.some, since.all));
  return study.caller.ratio_known && study.caller.rate_limited >= 3 && ratio > 0.05
             ? Severity::kCritical
             : Severity::kWarning;
}

}  // namespace

std::vector<Finding> Diagnose(const Report& report) {
  std::vector<Finding> critical;
  std::vector<Finding> warnings;
  for (const CallerStudy& study : report.callers) {
    if (study.caller.name == kOverflowLabel) continue;
    for (const CallerDiagnosis& diagnosis : kCallerDiagnoses) {
      std::optional<Finding> finding = diagnosis.find(report, study);
      if (!finding) continue;
      finding->id = diagnosis.id;
      finding->subject = static_cast<const Row&>(study.caller);
      finding->severity = SeverityOf(study, finding->began);
      (finding->severity == Severity::kCritical ? critical : warnings)
          .push_back(std::move(*finding));
    }
  }
  for (const GaugeDiagnosis& diagnosis : kGaugeDiagnoses) {
    for (const GaugeStudy& study : report.*diagnosis.studies) {
      std::optional<Finding> finding = diagnosis.find(study);
      if (!finding) continue;
      finding->id = diagnosis.id;
      finding->subject = study.row;
      finding->subject_kind = diagnosis.subject_kind;
      warnings.push_back(std::move(*finding));
    }
  }
  for (Finding& warning : warnings) critical.push_back(std::move(warning));
  return critical;
}

std::string PaceAdvice(const CallerStudy& study, const std::string& otherwise) {
  const LimiterFit& fit = study.limiter;
  if (fit.kind == LimiterKind::kConcurrency) {
    return Say("to {} requests in flight", Amount(fit.limit));
  }
  return Known(fit.safe_per_second) ? "to " + Pace(fit.safe_per_second) : otherwise;
}

std::string SomeNames(const std::vector<const Row*>& rows) {
  constexpr size_t kMostNames = 3;
  std::string names;
  for (size_t i = 0; i < std::min(rows.size(), kMostNames); ++i) {
    if (i > 0) names += i + 1 == rows.size() ? " and " : ", ";
    names += RowName(*rows[i]);
  }
  if (rows.size() > kMostNames) names += Say(" and {} more", rows.size() - kMostNames);
  return names;
}

}  // namespace throttlewatch
