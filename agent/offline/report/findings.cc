#include "offline/report/findings.h"

#include <set>

#include "offline/print/words.h"

namespace throttlewatch {
namespace {

struct CallerDiagnosis {
  std::string_view id;
  std::optional<Finding> (*find)(const Report&, const CallerStudy&);
};

// Why a pool or a caller is refused, where its limit was not cut.
constexpr auto kCausesOfRefusals = std::to_array<CallerDiagnosis>({
    {"scheduled_burst", ScheduledBurst},
    {"shared_quota", SharedQuota},
    {"short_bursts", ShortBursts},
});

// What a caller does wrong after a refusal. It gets only the first of these that it has.
constexpr auto kRetryFaults = std::to_array<CallerDiagnosis>({
    {"retry_storm", RetryStorm},
    {"retry_after_ignored", RetryAfterIgnored},
    {"no_backoff", NoBackoff},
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

class Diagnoser {
 public:
  explicit Diagnoser(const Report& report) : report_(report) {
    for (const CallerStudy& study : report.callers) {
      std::optional<Finding> finding = OutOfCredit(report, study);
      if (finding) Add("out_of_credit", std::move(*finding), {&study});
    }
    for (SharedFinding& cut : QuotasLowered(report)) {
      cut_.insert(cut.callers.begin(), cut.callers.end());
      Add("quota_lowered", std::move(cut.finding), cut.callers);
    }
    for (const Pool& pool : report.pools) FindCauses(pool);
    for (const CallerStudy& study : report.callers) FindRetryFault(study);
    // Callers are in order of their refusals, and for one caller causes stay before the rest.
    std::ranges::stable_sort(
        ranked_, {}, [](const auto& item) { return std::pair(item.second.severity, item.first); });
  }

  std::vector<Finding> Take() {
    std::vector<Finding> findings;
    findings.reserve(ranked_.size());
    for (auto& [first_caller, finding] : ranked_) findings.push_back(std::move(finding));
    return findings;
  }

 private:
  static bool CanBeJudged(const CallerStudy& study) {
    return study.caller.name != kOverflowLabel && !IsOutOfCredit(study);
  }

  void FindCauses(const Pool& pool) {
    Studies callers;
    for (const size_t caller : pool.callers) {
      const CallerStudy& study = report_.callers[caller];
      if (CanBeJudged(study) && !cut_.contains(&study)) callers.push_back(&study);
    }
    if (pool.together && !callers.empty() && FindSharedCauses(pool, callers)) return;
    for (const CallerDiagnosis& diagnosis : kCausesOfRefusals) {
      for (const CallerStudy* study : callers) {
        std::optional<Finding> finding = diagnosis.find(report_, *study);
        if (!finding) continue;
        Add(diagnosis.id, std::move(*finding), {study});
        if (study->limiter_is_pools || diagnosis.find == SharedQuota)
          break;  // the rest would repeat it
      }
    }
  }

  // Returns whether the pool's whole traffic shows a cause.
  bool FindSharedCauses(const Pool& pool, const Studies& callers) {
    const auto is_cut = [this](size_t caller) { return cut_.contains(&report_.callers[caller]); };
    if (std::ranges::any_of(pool.callers, is_cut)) return false;
    const size_t before = ranked_.size();
    for (const CallerDiagnosis& diagnosis : kCausesOfRefusals) {
      if (auto finding = diagnosis.find(report_, *pool.together))
        Add(diagnosis.id, std::move(*finding), callers);
    }
    if (auto finding = ranked_.size() == before ? QuotaTooSmall(pool, callers) : std::nullopt)
      Add("shared_quota", std::move(*finding), callers);
    return ranked_.size() > before;
  }

  void FindRetryFault(const CallerStudy& study) {
    if (!CanBeJudged(study)) return;
    // Even a caller that waits as it should makes many retries while it is refused.
    const bool follows_from_cause = explained_.contains(&study) &&
                                    !RetryAfterIgnored(report_, study) &&
                                    !NoBackoff(report_, study);
    for (const CallerDiagnosis& diagnosis : kRetryFaults) {
      std::optional<Finding> finding = diagnosis.find(report_, study);
      if (!finding || (diagnosis.find == RetryStorm && follows_from_cause)) continue;
      return Add(diagnosis.id, std::move(*finding), {&study});
    }
  }

  // The critical alert's threshold, over the whole log or over the time that the trouble lasted.
  Severity SeverityOf(const Finding& finding, const CallerStudy& study) const {
    const Series& series = study.profile.series;
    const Bin bins = series.Sum(finding.began - series.step(),
                                finding.ended == kNoTime ? Time::max() : finding.ended);
    const Share during = finding.trouble.value_or(Share{bins.all, bins.some});
    const double ratio = std::fmax(study.caller.RefusalRatio(), Quotient(during.some, during.all));
    const double refused = std::max(Real(study.caller.rate_limited), during.some);
    const bool is_critical =
        study.caller.ratio_known &&
        report_.thresholds.IsBreached(report_.thresholds.critical, ratio, refused);
    return is_critical || finding.id == "out_of_credit" ? Severity::kCritical : Severity::kWarning;
  }

  void Add(std::string_view id, Finding finding, const Studies& callers) {
    const CallerStudy& worst = *callers.front();
    const Pool& pool = report_.pools[worst.pool];
    const CallerStudy& shown = callers.size() > 1 ? report_.Whole(pool) : worst;
    explained_.insert(callers.begin(), callers.end());
    finding.id = id;
    finding.subject = static_cast<const Row&>(worst.caller);
    finding.title = RowName(shown.caller);
    std::set<std::string> services;
    for (const CallerStudy* study : callers) services.insert(study->caller.service);
    finding.services.assign(services.begin(), services.end());
    finding.severity = SeverityOf(finding, shown);
    finding.series = shown.profile.series;
    finding.ratio_known = shown.caller.ratio_known;
    ranked_.emplace_back(&worst, std::move(finding));
  }

  const Report& report_;
  std::set<const CallerStudy*> cut_;
  std::set<const CallerStudy*> explained_;  // by any finding so far
  std::vector<std::pair<const CallerStudy*, Finding>> ranked_;
};

}  // namespace

std::vector<Finding> Diagnose(const Report& report) {
  std::vector<Finding> findings = Diagnoser(report).Take();
  for (const GaugeDiagnosis& diagnosis : kGaugeDiagnoses) {
    for (const GaugeStudy& study : report.*diagnosis.studies) {
      std::optional<Finding> finding = diagnosis.find(study);
      if (!finding) continue;
      finding->id = diagnosis.id;
      finding->subject = study.row;
      finding->title = RowName(study.row);
      finding->services = {study.row.service};
      finding->subject_kind = diagnosis.subject_kind;
      finding->series = study.series;
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

// Often only a call's last attempt shows the reason, and an SDK makes up to about this many.
bool IsOutOfCredit(const CallerStudy& study) {
  constexpr uint64_t kMostAttemptsOfACall = 6;
  return study.caller.out_of_credit > 0 &&
         study.caller.out_of_credit * kMostAttemptsOfACall >= study.caller.rate_limited;
}

bool IsRefusedForTokens(const CallerStudy& study) {
  uint64_t hits = 0;
  for (const Quota& quota : study.caller.quotas)
    hits += CountsTokens(quota.dimension) ? quota.hits : 0;
  return 2 * hits > study.caller.rate_limited;
}

double Calls(const CallerStudy& study) {
  return std::max(1.0, Real(study.caller.requests) - Real(study.caller.retries));
}

double RefusalsAtEnd(const Report& report, const CallerStudy& study) {
  constexpr double kShortestWaitSeconds = 10;
  const Time late =
      report.coverage.last -
      FromSeconds(std::max(kShortestWaitSeconds, 1.5 * study.profile.longest_retry_after));
  double refusals = 0;
  for (const Bin& bin : study.profile.series.bins())
    refusals += bin.first_some > late ? bin.some : 0;
  return refusals;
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
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(rows.size(), kMostNames); ++i) names.push_back(RowName(*rows[i]));
  return ListWords(names, kMostNames, rows.size());
}

}  // namespace throttlewatch
