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

std::string WholePercent(double share) { return Known(share) ? Say("{:.0f}%", share * 100) : "-"; }

// "checkout 41%, search 30%, mail 20% and 2 more"
std::string UsersWords(const std::vector<ServiceShare>& users) {
  constexpr size_t kMostListed = 6;
  double sum = 0;
  for (const ServiceShare& user : users) sum += user.amount;
  std::vector<std::string> parts;
  parts.reserve(users.size());
  for (const ServiceShare& user : users)
    parts.push_back(Say("{} {}", user.service, WholePercent(user.amount / sum)));
  return ListWords(parts, kMostListed);
}

constexpr auto kInventory = std::to_array<InventoryColumn>({
    {"requests", [](auto&, auto& study) { return Real(study.caller.requests); }, Amount},
    {"a day", [](auto& report, auto& study) { return report.DailyMean(study); }, Amount},
    {"peak/h", [](auto&, auto& study) { return IfTimed(study, study.profile.peak_hour.most()); },
     Amount},
    {"peak/s", [](auto&, auto& study) { return IfTimed(study, study.profile.peak_second.most()); },
     Amount},
    {"refused", [](auto&, auto& study) { return Real(study.caller.rate_limited); }, Amount},
    {"ratio", [](auto&, auto& study) { return study.caller.RefusalRatio(); }, Percent},
    {"retry/call", [](auto&, auto& study) { return study.RetriesPerCall(); }, Amount},
    {"given up", [](auto&, auto& study) { return study.given_up; }, Amount},
    {"quota", [](auto& report, auto& study) { return report.QuotaUse(study); }, WholePercent},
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
  const std::vector<QuotaStudy>& quotas = report.pools.front().quotas;
  const QuotaStudy& blamed = *std::ranges::max_element(quotas, {}, &QuotaStudy::refused);
  if (Known(blamed.limit) &&
      2 * blamed.refused > Real(report.Whole(report.pools.front()).caller.rate_limited)) {
    return Say(
        "No findings of a change, but the quota of {} {} {} ran out.{} Slow the callers down, "
        "or ask the provider for more.",
        Amount(blamed.limit), blamed.dimension == kDefaultLabel ? "requests" : blamed.dimension,
        EachWindow(blamed.window_seconds),
        blamed.needed > blamed.limit ? Say(" The demand needed {}.", Amount(blamed.needed)) : "");
  }
  return "No findings: the refusals fit no known pattern. Steady traffic above a limit looks like "
         "this; slow it down, or ask the provider for more.";
}

std::string ServicesWords(const Finding& finding) {
  constexpr size_t kMostListed = 20;
  return ListWords(finding.services, kMostListed);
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

std::string CountOrUnknown(double count) { return Known(count) ? Amount(count) : "unknown"; }

std::vector<Cells> QuotaRows(const Report& report, size_t most, size_t& count) {
  std::vector<std::pair<const Pool*, const QuotaStudy*>> quotas;
  for (const Pool& pool : report.pools) {
    for (const QuotaStudy& quota : pool.quotas) {
      const bool says_something =
          Known(quota.limit) ||
          (Known(quota.peak) && (quota.refused > 0 || CountsTokens(quota.dimension)));
      if (says_something) quotas.emplace_back(&pool, &quota);
      for (const QuotaStudy& other : quota.others) quotas.emplace_back(&pool, &other);
    }
  }
  std::ranges::stable_sort(quotas, std::greater(), [](const auto& item) {
    return std::pair(item.second->refused, std::fmax(item.second->peak_use, 0));
  });
  count = quotas.size();
  std::vector<Cells> rows = {
      {"quota", "dimension", "limit", "window", "peak", "use", "needed", "refused", "used by"}};
  for (const auto& [pool, quota] : std::span(quotas).first(std::min(most, count))) {
    rows.push_back({RowName(pool->name), quota->dimension, Amount(quota->limit),
                    Span(quota->window_seconds), Amount(quota->peak), WholePercent(quota->peak_use),
                    Amount(quota->needed), Amount(quota->refused),
                    UsersWords(report.Users(*pool, *quota))});
  }
  return rows;
}

std::vector<const CallerStudy*> StudiesWithLimiters(const Report& report) {
  std::vector<const CallerStudy*> studies;
  for (const CallerStudy& study : report.callers) {
    const Pool& pool = report.pools[study.pool];
    if (study.caller.rate_limited == 0) continue;
    // Where nothing was identified, the pool's reason stands for all its callers'.
    const bool is_own = !study.limiter_is_pools &&
                        (study.limiter.kind != LimiterKind::kUnidentified || !pool.together);
    const CallerStudy* shown = is_own ? &study : &*pool.together;
    if (is_own || &study == &report.callers[pool.callers.front()]) studies.push_back(shown);
  }
  return studies;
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
