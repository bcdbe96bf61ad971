#include "offline/report/layout.h"

#include "offline/print/words.h"

namespace throttlewatch {
namespace {

struct InventoryColumn {
  std::string_view heading;
  double (*value)(const Report&, const CallerStudy&);
  std::string (*words)(double);
};

double IfTimed(const CallerStudy& study, double value) {
  return study.profile.first != kNoTime ? value : kUnknown;
}

constexpr auto kInventory = std::to_array<InventoryColumn>({
    {"requests", [](auto&, auto& study) { return Real(study.caller.requests); }, Amount},
    {"a day", [](auto& report, auto& study) { return report.DailyMean(study); }, Amount},
    {"peak/h", [](auto&, auto& study) { return IfTimed(study, study.profile.peak_hour.most()); },
     Amount},
    {"peak/s", [](auto&, auto& study) { return IfTimed(study, study.profile.peak_second.most()); },
     Amount},
    {"refused", [](auto&, auto& study) { return Real(study.caller.rate_limited); }, Amount},
    {"ratio", [](auto&, auto& study) { return study.Ratio(); }, Percent},
    {"retry/call", [](auto&, auto& study) { return study.RetriesPerCall(); }, Amount},
    {"quota", [](auto&, auto& study) { return study.QuotaUse(); },
     [](double use) { return Known(use) ? Say("{:.0f}%", use * 100) : "-"; }},
    {"wait",
     [](auto&, auto& study) {
       const double told = study.caller.retry_after.sum;
       return told > 0 ? told : kUnknown;
     },
     Span},
});

bool IsWithinOneDay(const Coverage& coverage) {
  using std::chrono::days;
  return std::chrono::floor<days>(coverage.first) == std::chrono::floor<days>(coverage.last);
}

}  // namespace

std::string Scope(const Coverage& coverage) {
  std::string text =
      coverage.files.size() == 1 ? coverage.files[0] : Plural(coverage.files.size(), "file");
  if (coverage.first == kNoTime) return text;
  return Say("{}, {} to {} UTC ({})", text, Moment(coverage.first),
             Moment(coverage.last).substr(IsWithinOneDay(coverage) ? 11 : 0),
             Span(Seconds(coverage.last - coverage.first)));
}

std::string NothingFound(const Report& report) {
  if (report.requests == 0) return "No findings: there were no requests to judge.";
  if (report.rate_limited == 0) return "No findings: nothing was rate limited.";
  if (report.rate_limited < 10) return "No findings: the refusals are too few to show a pattern.";
  return "No findings: the refusals fit no known pattern. Steady traffic above a limit looks like "
         "this; slow it down, or ask the provider for more.";
}

std::string_view SeverityName(Severity severity) {
  return severity == Severity::kCritical ? "critical" : "warning";
}

std::vector<Cells> Inventory(const Report& report, size_t most) {
  const std::span studies(report.callers.data(), std::min(most, report.callers.size()));
  std::vector<Cells> rows = {{"caller"}};
  for (const CallerStudy& study : studies) rows.push_back({RowName(study.caller)});
  for (const InventoryColumn& column : kInventory) {
    const auto known = [&](const CallerStudy& study) { return Known(column.value(report, study)); };
    if (std::none_of(studies.begin(), studies.end(), known)) continue;
    rows[0].emplace_back(column.heading);
    for (size_t i = 0; i < studies.size(); ++i) {
      rows[i + 1].push_back(column.words(column.value(report, studies[i])));
    }
  }
  return rows;
}

std::string LimiterWords(const LimiterFit& fit) {
  std::string text(LimiterName(fit.kind));
  if (Known(fit.window_seconds)) {
    text += Say(", {} per {}", Amount(fit.limit), Span(fit.window_seconds));
  } else if (Known(fit.limit)) {
    text += Say(", {} in flight", Amount(fit.limit));
  }
  if (Known(fit.burst)) text += ", burst " + Amount(fit.burst);
  if (Known(fit.safe_per_second)) text += "; safe pace " + Pace(fit.safe_per_second);
  return text;
}

std::string Tick(Time time, Duration step, const Coverage& coverage) {
  const std::string moment = Moment(time);
  if (step >= std::chrono::days(1)) return moment.substr(0, 10);
  const size_t from = IsWithinOneDay(coverage) ? 11 : 5;
  return moment.substr(from, (step < std::chrono::minutes(1) ? 19 : 16) - from);
}

}  // namespace throttlewatch
