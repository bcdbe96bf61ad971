#include "offline/report/report.h"

#include "offline/print/words.h"
#include "offline/report/findings.h"
#include "offline/report/gather.h"
#include "offline/report/limiters.h"

namespace throttlewatch {
namespace {

// kUnknown if the log cannot show retries.
double Unretried(const Report& report, const CallerStudy& study) {
  return Real(study.caller.rate_limited) - RefusalsAtEnd(report, study) - study.Retries();
}

// A log that shows retries, but no call that is given up, has none only if all were retried.
double GivenUp(const Report& report, const CallerStudy& study) {
  if (study.caller.retries_exhausted > 0) return Real(study.caller.retries_exhausted);
  return Unretried(report, study) <= 0 ? 0 : kUnknown;
}

void AddKnown(double& sum, double value) {
  if (Known(value)) sum = Known(sum) ? sum + value : value;
}

void AddUpCallers(Report& report) {
  Share known;
  bool hides_retries = false;
  bool hides_give_ups = false;
  double unretried = 0;
  for (CallerStudy& study : report.callers) {
    const Caller& caller = study.caller;
    study.given_up = GivenUp(report, study);
    if (!Known(study.given_up) && caller.ratio_known)
      unretried += std::fmax(Unretried(report, study), 0);
    report.requests += caller.requests;
    report.rate_limited += caller.rate_limited;
    report.early_retries += caller.early_retries;
    report.out_of_credit += caller.out_of_credit;
    AddKnown(report.retries, study.Retries());
    AddKnown(report.given_up, study.given_up);
    hides_retries = hides_retries || (caller.rate_limited > 0 && !Known(study.Retries()));
    hides_give_ups = hides_give_ups || (caller.rate_limited > 0 && !Known(study.given_up));
    if (caller.ratio_known)
      known = {known.all + Real(caller.requests), known.some + Real(caller.rate_limited)};
  }
  report.ratio = Quotient(known.some, known.all);
  // A healthy caller's 0 says nothing about one that was refused.
  if (hides_retries && report.retries == 0) report.retries = kUnknown;
  if (hides_give_ups && report.given_up == 0) report.given_up = kUnknown;
  if (unretried > 0) {
    report.notes.push_back(
        Say("Refusals that were not tried again: about {}. No line says that their calls were "
            "given up; log `retry_exhausted`.",
            Amount(unretried)));
  } else if (hides_give_ups && report.given_up > 0) {
    report.notes.emplace_back(
        "More calls may have been given up: not every refused caller's log shows that.");
  }
}

void StudyQuotas(Report& report) {
  for (Pool& pool : report.pools) {
    const CallerStudy& whole = report.Whole(pool);
    pool.quotas = pool.meters.Study(whole.limiter);
    // A limit that only the refusals show did not hold for the traffic before they began.
    for (QuotaStudy& quota : pool.quotas) {
      if (quota.peak > quota.limit && FindOnset(report, whole)) quota.peak = quota.limit;
    }
    if (whole.caller.ratio_known && whole.profile.first != kNoTime) continue;
    // Without the successes and their times, only `remaining` shows what was used.
    for (QuotaStudy& quota : pool.quotas) {
      if (!CountsTokens(quota.dimension)) quota.peak = quota.needed = kUnknown;
    }
  }
}

// Then it has another key or model, though it does not log which.
bool IsToldOtherLimits(const CallerStudy& study, const QuotaStudy& quota) {
  const auto own =
      std::ranges::find(study.profile.quotas, quota.dimension, &QuotaHistory::dimension);
  return own != study.profile.quotas.end() && Known(own->limit) && own->limit != quota.limit &&
         std::ranges::count(own->limits.spells, quota.limit, &LimitSpell::limit) == 0;
}

void NoteBlindCallers(Report& report) {
  const auto blind = std::count_if(
      report.callers.begin(), report.callers.end(),
      [](const CallerStudy& study) { return !study.caller.ratio_known && study.caller.requests; });
  if (blind == 0) return;
  report.notes.push_back(
      Say("{} logged only failures. The total ratio leaves them out, though the totals do not. "
          "Log an `api_request` for every attempt.",
          Plural(blind, "caller")));
}

}  // namespace

double CallerStudy::Retries() const {
  const bool would_show = profile.numbers_attempts || profile.traceable_refusals > 0;
  return caller.retries > 0 || would_show ? Real(caller.retries) : kUnknown;
}

double CallerStudy::RetriesPerCall() const {
  return caller.ratio_known ? Quotient(Retries(), Real(caller.requests) - Retries()) : kUnknown;
}

double Report::QuotaUse(const CallerStudy& study, std::string_view dimension) const {
  double most = kUnknown;
  for (const QuotaStudy& quota : pools[study.pool].quotas) {
    if (!dimension.empty() && quota.dimension != dimension) continue;
    if (!IsToldOtherLimits(study, quota)) most = std::fmax(most, quota.peak_use);
    for (const QuotaStudy& other : quota.others) {
      if (IsToldOtherLimits(study, quota) && !IsToldOtherLimits(study, other))
        most = std::fmax(most, other.peak_use);
    }
  }
  // Lines with no times are not metered.
  for (const QuotaHistory& quota : study.profile.quotas) {
    if (study.profile.first == kNoTime && (dimension.empty() || quota.dimension == dimension))
      most = std::fmax(most, quota.most_used);
  }
  return most;
}

double Report::DailyMean(const CallerStudy& study) const {
  if (span_seconds() < 3600 || study.profile.first == kNoTime) return kUnknown;
  return study.profile.series.Sum(kNoTime, Time::max()).all * 86400 / span_seconds();
}

std::vector<ServiceShare> Report::Users(const Pool& pool, const QuotaStudy& quota) const {
  std::vector<ServiceShare> shares;
  for (const size_t index : pool.callers) {
    const Caller& caller = callers[index].caller;
    if (IsToldOtherLimits(callers[index], quota)) continue;
    const double used = CountsTokens(quota.dimension)
                            ? caller.tokens
                            : Real(caller.requests) - Real(caller.rate_limited);
    if (used > 0) shares.push_back({caller.service, used});
  }
  return ByService(shares);
}

std::vector<ServiceShare> ByService(const std::vector<ServiceShare>& shares) {
  std::map<std::string, double> sums;
  for (const ServiceShare& share : shares) sums[share.service] += share.amount;
  std::vector<ServiceShare> by_service;
  by_service.reserve(sums.size());
  for (const auto& [service, amount] : sums) by_service.push_back({service, amount});
  std::ranges::stable_sort(by_service, std::greater(), &ServiceShare::amount);
  return by_service;
}

Report MakeReport(const ReadRequest& request, const AlertOptions& thresholds) {
  Report report = GatherReport(request);
  report.thresholds = thresholds;
  report.notes = Caveats(report.coverage);
  AddUpCallers(report);
  InferLimiters(report);
  StudyQuotas(report);
  report.findings = Diagnose(report);
  NoteBlindCallers(report);
  return report;
}

}  // namespace throttlewatch
