// A report for programs. Nothing is left out for length.
#include "offline/print/json.h"
#include "offline/print/words.h"
#include "offline/report/layout.h"

namespace throttlewatch {
namespace {

constexpr size_t kJsonTimelineBins = 360;

Json TotalsJson(const Report& report) {
  const Coverage& coverage = report.coverage;
  Json json;
  json["requests"] = report.requests;
  json["rate_limited"] = report.rate_limited;
  json["ratio"] = JsonNumber(report.ratio);
  json["retries"] = report.retries;
  json["early_retries"] = report.early_retries;
  json["from"] = JsonTime(coverage.first);
  json["to"] = JsonTime(coverage.last);
  for (size_t i = 0; i < kResultNames.size(); ++i) {
    json["lines"][std::string(kResultNames[i])] = coverage.totals.Lines(static_cast<Result>(i));
  }
  json["events_outside_range"] = coverage.outside;
  json["events_without_time"] = coverage.unplaced;
  json["stray_times"] = coverage.strays;
  return json;
}

Json LimiterJson(const LimiterFit& fit) {
  Json json;
  json["kind"] = LimiterName(fit.kind);
  json["limit"] = JsonNumber(fit.limit);
  json["window_seconds"] = JsonNumber(fit.window_seconds);
  json["burst"] = JsonNumber(fit.burst);
  json["safe_per_second"] = JsonNumber(fit.safe_per_second);
  json["evidence"] = fit.evidence;
  return json;
}

Json CallerJson(const Report& report, const CallerStudy& study) {
  const Caller& caller = study.caller;
  const Profile& profile = study.profile;
  const bool timed = profile.first != kNoTime;
  Json json = JsonRow(caller);
  json["requests"] = caller.requests;
  json["rate_limited"] = caller.rate_limited;
  json["ratio"] = JsonNumber(study.Ratio());
  json["retries"] = caller.retries;
  json["early_retries"] = caller.early_retries;
  json["retries_exhausted"] = caller.retries_exhausted;
  json["retries_per_call"] = JsonNumber(study.RetriesPerCall());
  json["daily_mean"] = JsonNumber(report.DailyMean(study));
  json["peak_hour"] = JsonTime(profile.peak_hour.at());
  json["peak_hour_requests"] = JsonNumber(timed ? profile.peak_hour.most() : kUnknown);
  json["peak_per_second"] = JsonNumber(timed ? profile.peak_second.most() : kUnknown);
  json["quota_use"] = JsonNumber(study.QuotaUse());
  json["told_to_wait_seconds"] = JsonNumber(caller.retry_after.sum);
  Json quotas = Json::array();
  for (const QuotaHistory& quota : profile.quotas) {
    Json& one = quotas.emplace_back();
    one["dimension"] = quota.dimension;
    one["limit"] = JsonNumber(quota.limit);
    one["use"] = JsonNumber(quota.most_used);
  }
  json["quotas"] = std::move(quotas);
  json["limiter"] = LimiterJson(study.limiter);
  return json;
}

Json FindingJson(const Finding& finding) {
  Json json;
  json["id"] = finding.id;
  json["severity"] = SeverityName(finding.severity);
  json["service"] = nullptr;
  json["api"] = nullptr;  // stays so for a cache or a queue
  json.update(JsonRow(finding.subject, finding.subject_kind));
  json["began"] = JsonTime(finding.began);
  json["summary"] = Sentence(finding.headline);
  json["evidence"] = finding.evidence;
  json["advice"] = finding.advice;
  for (const auto& [name, value] : finding.figures) {
    json["figures"][std::string(name)] = JsonNumber(value);
  }
  return json;
}

Json TimelineJson(const Report& report) {
  const Series series = report.timeline.Coarser(kJsonTimelineBins);
  Json json = Json::array();
  for (const Bin& bin : series.bins()) {
    Json& one = json.emplace_back();
    one["start"] = JsonTime(bin.start);
    one["seconds"] = JsonNumber(Seconds(series.step()));
    one["requests"] = JsonNumber(bin.all);
    one["rate_limited"] = JsonNumber(bin.some);
    one["retries"] = JsonNumber(bin.retries);
  }
  return json;
}

}  // namespace

std::string ReportJson(const Report& report) {
  Json json;
  json["files"] = report.coverage.files;
  json["totals"] = TotalsJson(report);
  json["findings"] = Json::array();
  for (const Finding& finding : report.findings) json["findings"].push_back(FindingJson(finding));
  json["callers"] = Json::array();
  for (const CallerStudy& study : report.callers) {
    json["callers"].push_back(CallerJson(report, study));
  }
  json["timeline"] = TimelineJson(report);
  json["notes"] = report.notes;
  return JsonText(json);
}

}  // namespace throttlewatch
