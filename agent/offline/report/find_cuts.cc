// The finding that a quota was lowered. One cut gives one finding, however many callers it hit.
#include <set>

#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// All the callers that were told of one cut.
struct AnnouncedCut {
  std::string dimension;
  LimitCut cut;
  Studies callers;
};

std::string LimitWords(const std::string& dimension) {
  return dimension == kDefaultLabel ? "the limit" : Say("the {} limit", dimension);
}

// Divides `total` among the services, in proportion to their calls or their tokens.
std::vector<ServiceShare> ShareOut(double total, const Studies& callers, bool by_tokens) {
  by_tokens = by_tokens && std::ranges::all_of(callers, [](const CallerStudy* study) {
                return study->caller.tokens > 0;
              });
  std::vector<ServiceShare> shares;
  double sum = 0;
  for (const CallerStudy* study : callers) {
    sum += shares
               .emplace_back(ServiceShare{study->caller.service,
                                          by_tokens ? study->caller.tokens : Calls(*study)})
               .amount;
  }
  for (ServiceShare& share : shares) share.amount *= total / sum;
  return ByService(shares);
}

// Advises `total` in each `window_seconds`, which may be unknown. Each share is rounded down.
void AdviseShares(Finding& finding, const Studies& callers, double total, double window_seconds,
                  const std::string& dimension) {
  constexpr size_t kMostListed = 10;
  const std::vector<ServiceShare> shares = ShareOut(total, callers, CountsTokens(dimension));
  std::vector<std::string> parts;
  for (const ServiceShare& share : shares) {
    parts.push_back(Say("{} {}", share.service, Amount(std::floor(share.amount))));
    if (Known(window_seconds))
      finding.paces.push_back({share.service, std::floor(share.amount) / window_seconds});
  }
  finding.advice = Say("Pace {} to {} {} {}{}. Or ask the provider for more.",
                       shares.size() > 1 ? "them together" : "it", Amount(std::floor(total)),
                       CountsTokens(dimension) ? "tokens" : "requests", EachWindow(window_seconds),
                       shares.size() > 1 ? ": " + ListWords(parts, kMostListed) : "");
}

void AdvisePace(Finding& finding, const std::string& pace) {
  finding.advice = Say("Pace this caller {}, or ask the provider for more.", pace);
}

// "Since then 40 of 200 requests were refused (20.0%), against 0% before."
std::string RefusalWords(const Share& before, const Share& after, bool ratio_known, bool is_over) {
  if (after.some == 0) return is_over ? "Nothing was refused." : "Nothing has been refused since.";
  if (!ratio_known) return Say("{} were refused{}.", Amount(after.some), is_over ? "" : " since");
  std::string text =
      Say("{} {} of {} requests were refused ({})", is_over ? "While it lasted" : "Since then",
          Amount(after.some), Amount(after.all), Percent(Quotient(after.some, after.all)));
  if (before.all > 0)
    text += Say(", against {} {}", Percent(before.Ratio()), is_over ? "otherwise" : "before");
  return text + ".";
}

std::string LostWork(const Studies& callers) {
  uint64_t given_up = 0;
  for (const CallerStudy* study : callers) given_up += study->caller.retries_exhausted;
  return given_up == 0 ? "" : Say(" Calls given up: {}.", FormatCount(given_up));
}

// With no labels, callers are taken to share a cut only if they call the same API.
std::map<std::string, std::vector<AnnouncedCut>> CutsByPool(const Report& report) {
  std::map<std::string, std::vector<AnnouncedCut>> by_pool;
  for (const CallerStudy& study : report.callers) {
    for (const QuotaHistory& quota : study.profile.quotas) {
      const std::optional<LimitCut> cut = quota.limits.LatestCut();
      if (!cut || study.caller.name == kOverflowLabel) continue;
      Row pool = report.pools[study.pool].name;
      if (pool.name != kUnknownLabel) pool.service.clear();
      std::vector<AnnouncedCut>& cuts = by_pool[RowName(pool)];
      auto same = std::ranges::find_if(cuts, [&](const AnnouncedCut& known) {
        return known.dimension == quota.dimension && known.cut.before == cut->before &&
               known.cut.after == cut->after;
      });
      if (same == cuts.end()) same = cuts.insert(same, {quota.dimension, *cut});
      if (cut->at < same->cut.at) same->cut.at = cut->at;
      if (cut->ended != kNoTime && (same->cut.ended == kNoTime || cut->ended < same->cut.ended)) {
        same->cut.ended = cut->ended;
        same->cut.next = cut->next;
      }
      same->callers.push_back(&study);
    }
  }
  return by_pool;
}

// Adds the rest of the pool, who spend the quota though they saw only one of its limits, or none.
void AddOtherUsers(const Report& report, AnnouncedCut& found) {
  for (const size_t index : report.pools[found.callers.front()->pool].callers) {
    const CallerStudy& other = report.callers[index];
    const auto quota =
        std::ranges::find(other.profile.quotas, found.dimension, &QuotaHistory::dimension);
    const bool shares_it = quota == other.profile.quotas.end()
                               ? other.caller.rate_limited > 0
                               : quota->limits.spells.empty() && quota->limit == found.cut.after;
    if (shares_it && !IsOutOfCredit(other)) found.callers.push_back(&other);
  }
  std::sort(found.callers.begin(), found.callers.end());
}

// Over the pools of the cut's callers, while the quota had this limit.
Share TrafficUnder(const Report& report, const AnnouncedCut& found, double limit) {
  std::set<size_t> pools;
  Share sum;
  for (const CallerStudy* study : found.callers) {
    if (!pools.insert(study->pool).second) continue;
    const Share share = report.pools[study->pool].meters.Under(found.dimension, limit);
    sum = {sum.all + share.all, sum.some + share.some};
  }
  return sum;
}

const QuotaStudy* StudyOfQuota(const Report& report, const AnnouncedCut& found) {
  const std::vector<QuotaStudy>& quotas = report.pools[found.callers.front()->pool].quotas;
  const auto quota = std::ranges::find(quotas, found.dimension, &QuotaStudy::dimension);
  return quota != quotas.end() ? &*quota : nullptr;
}

Finding LimitFell(const Report& report, const AnnouncedCut& found) {
  const LimitCut& cut = found.cut;
  const CallerStudy& worst = *found.callers.front();
  const bool is_over = cut.ended != kNoTime;
  Finding finding{
      .began = cut.at, .ended = cut.ended, .trouble = TrafficUnder(report, found, cut.after)};
  finding.headline = Say("{} fell from {} to {}", LimitWords(found.dimension), Amount(cut.before),
                         Amount(cut.after));
  finding.evidence = Say("The new limit first shows at {}. ", Moment(cut.at));
  if (is_over)
    finding.evidence += Say("It {} to {} at {}. ", cut.next > cut.after ? "rose" : "fell",
                            Amount(cut.next), Moment(cut.ended));
  finding.evidence += RefusalWords(TrafficUnder(report, found, cut.before), *finding.trouble,
                                   worst.caller.ratio_known, is_over) +
                      LostWork(found.callers);

  const QuotaStudy* quota = StudyOfQuota(report, found);
  const double window = quota != nullptr ? quota->window_seconds : kUnknown;
  if (found.callers.size() == 1 && worst.limiter.safe_per_second * window <= cut.after) {
    AdvisePace(finding, PaceAdvice(worst, ""));
  } else {
    AdviseShares(finding, found.callers, cut.after, window, found.dimension);
  }
  finding.figures = {{"limit_before", cut.before},
                     {"limit_after", cut.after},
                     {"ratio_after", Quotient(finding.trouble->some, finding.trouble->all)}};
  return finding;
}

// A change of tier cuts several quotas at once. The finding is about the one that refused most.
void AddAnnouncedCuts(const Report& report, std::vector<SharedFinding>& findings) {
  for (auto& [pool, cuts] : CutsByPool(report)) {
    std::ranges::stable_sort(cuts, std::greater(), [&report](const AnnouncedCut& found) {
      const QuotaStudy* quota = StudyOfQuota(report, found);
      return quota != nullptr ? quota->refused : 0;
    });
    const size_t first = findings.size();
    for (AnnouncedCut& found : cuts) {
      if (found.dimension == cuts.front().dimension) {
        AddOtherUsers(report, found);
        findings.push_back({LimitFell(report, found), found.callers});
      } else {
        findings[first].finding.evidence +=
            Say(" Also, {} fell from {} to {}.", LimitWords(found.dimension),
                Amount(found.cut.before), Amount(found.cut.after));
      }
    }
  }
}

std::optional<Finding> DimensionAppeared(const CallerStudy& study) {
  const auto quota = std::ranges::find_if(study.profile.quotas, &QuotaHistory::IsNew);
  if (quota == study.profile.quotas.end()) return std::nullopt;
  const Time at = quota->first_seen;
  const Series& series = study.profile.series;
  Bin before;
  Bin after;
  for (const Bin& bin : series.bins()) {
    const bool is_after = bin.start + series.step() > at && bin.first_some >= at;
    (is_after || bin.start >= at ? after : before).Add(bin);
  }
  Finding finding{.began = at};
  finding.headline = Say("a new quota appeared, on {}", quota->dimension);
  finding.evidence =
      Say("It first shows at {}{}, after {} that named only other quotas. {}", Moment(at),
          Known(quota->limit) ? ", with a limit of " + Amount(quota->limit) : "",
          Plural(quota->absent_from, "response"),
          RefusalWords({before.all, before.some}, {after.all, after.some}, study.caller.ratio_known,
                       false));
  AdvisePace(finding, Say("by {} as well", quota->dimension));
  finding.figures = {{"limit_after", quota->limit}};
  return finding;
}

std::optional<Finding> RefusalsBegan(const Report& report, const CallerStudy& study,
                                     const Studies& callers) {
  const auto onset = FindOnset(report, study);
  if (!onset) return std::nullopt;
  // A bucket that starts full and drains looks exactly like a cut. One that holds about a minute's
  // refill is usual enough to be the likelier cause of a short clean start.
  const bool is_bucket = study.limiter.kind == LimiterKind::kTokenBucket;
  const double saved_up = (onset->calls_before - onset->accepted_after) * onset->clean_seconds;
  if (is_bucket && onset->clean_seconds < 240 && saved_up < 80 * onset->accepted_after) {
    return std::nullopt;
  }
  Finding finding{
      .began = onset->at, .ended = onset->ended, .headline = "429s began with traffic unchanged"};
  finding.evidence = Say(
      "For {} it made {} without trouble. From {} it made {}, and {} of its requests were refused.",
      Span(onset->clean_seconds), Pace(onset->calls_before), Moment(onset->at),
      Pace(onset->calls_after), Percent(onset->ratio_after));
  if (onset->ended != kNoTime)
    finding.evidence += Say(" That ended at about {}.", Moment(onset->ended));
  finding.evidence += LostWork(callers);
  if (is_bucket) {
    finding.evidence +=
        Say(" A full bucket of about {} running dry would look the same.", Amount(saved_up));
  }
  if (callers.size() > 1) {
    constexpr double kMinute = 60;
    // `study` is all of them together, or else one of them, which stands for the others.
    double calls = 0;
    for (const CallerStudy* caller : callers) calls += Calls(*caller);
    const double own = Known(study.limiter.safe_per_second) ? study.limiter.safe_per_second
                                                            : onset->accepted_after;
    const double safe = own * calls / Calls(study);
    AdviseShares(finding, callers, safe * kMinute, kMinute, "requests");
  } else {
    AdvisePace(finding, PaceAdvice(study, Say("to under {}", Pace(onset->accepted_after))));
  }
  finding.figures = {{"calls_per_second_before", onset->calls_before},
                     {"calls_per_second_after", onset->calls_after},
                     {"ratio_after", onset->ratio_after}};
  return finding;
}

// A cut that no `limit` shows. It is looked for in the pool's whole traffic, and then in each of
// its callers', since the provider may limit each endpoint.
void AddOtherCuts(const Report& report, const Pool& pool, const Studies& callers,
                  std::vector<SharedFinding>& findings) {
  const bool pool_is_whole = pool.together && callers.size() == pool.callers.size();
  if (auto finding =
          pool_is_whole ? RefusalsBegan(report, *pool.together, callers) : std::nullopt) {
    return findings.push_back({std::move(*finding), callers});
  }
  for (const CallerStudy* study : callers) {
    if (auto finding = DimensionAppeared(*study))
      return findings.push_back({std::move(*finding), callers});
  }
  // Callers whose refusals began within a minute of each other met the same cut.
  std::vector<std::pair<Time, Studies>> onsets;
  for (const CallerStudy* study : callers) {
    const std::optional<Finding> finding = RefusalsBegan(report, *study, {study});
    if (!finding) continue;
    auto same = std::ranges::find_if(onsets, [&](const auto& onset) {
      return std::chrono::abs(onset.first - finding->began) <= std::chrono::minutes(1);
    });
    if (same == onsets.end()) same = onsets.insert(same, {finding->began, {}});
    same->second.push_back(study);
  }
  for (const auto& [began, hit] : onsets)
    findings.push_back({*RefusalsBegan(report, *hit.front(), hit), hit});
}

}  // namespace

std::vector<SharedFinding> QuotasLowered(const Report& report) {
  std::vector<SharedFinding> findings;
  AddAnnouncedCuts(report, findings);
  std::set<const CallerStudy*> explained;
  for (const SharedFinding& found : findings)
    explained.insert(found.callers.begin(), found.callers.end());
  for (const Pool& pool : report.pools) {
    Studies callers;
    for (const size_t index : pool.callers) {
      const CallerStudy& study = report.callers[index];
      if (!explained.contains(&study) && study.caller.name != kOverflowLabel &&
          !IsOutOfCredit(study))
        callers.push_back(&study);
    }
    AddOtherCuts(report, pool, callers, findings);
  }
  return findings;
}

}  // namespace throttlewatch
