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

// The calls that were given up, and the model, where only the errors name it.
std::string ModelAndLostWork(const Studies& callers) {
  uint64_t given_up = 0;
  std::string_view model;
  for (const CallerStudy* study : callers) {
    given_up += study->caller.retries_exhausted;
    if (model.empty()) model = study->caller.model_in_errors;
  }
  return (model.empty() ? "" : Say(" The errors name the model {}.", model)) +
         (given_up == 0 ? "" : Say(" Calls given up: {}.", FormatCount(given_up)));
}

// Callers that leave out the model or the key may share a quota with those that log it.
bool CanShareQuota(const Row& a, const Row& b) {
  return std::ranges::all_of(std::array{kModelLabel, kKeyIdLabel}, [&](std::string_view label) {
    const std::string_view first = LabelValue(a.labels, label);
    const std::string_view second = LabelValue(b.labels, label);
    return first == second || first.empty() || second.empty();
  });
}

// By provider. With none, callers are taken to share a cut only if they call the same API.
std::map<std::string, std::vector<AnnouncedCut>> CutsByProvider(const Report& report) {
  std::map<std::string, std::vector<AnnouncedCut>> by_provider;
  for (const CallerStudy& study : report.callers) {
    for (const QuotaHistory& quota : study.profile.quotas) {
      const std::optional<LimitCut> cut = quota.limits.LatestCut();
      if (!cut || study.caller.name == kOverflowLabel) continue;
      Row pool = report.pools[study.pool].name;
      if (pool.name != kUnknownLabel) pool.service.clear();
      const std::string provider(LabelValue(pool.labels, kProviderLabel));
      std::vector<AnnouncedCut>& cuts = by_provider[provider.empty() ? RowName(pool) : provider];
      auto same = std::ranges::find_if(cuts, [&](const AnnouncedCut& known) {
        return known.dimension == quota.dimension && known.cut.after == cut->after &&
               CanShareQuota(known.callers.front()->caller, study.caller);
      });
      if (same == cuts.end()) same = cuts.insert(same, {quota.dimension, *cut});
      LimitCut& known = same->cut;
      known.before = std::max(known.before, cut->before);
      known.at = std::min(known.at, cut->at);
      known.first_step_at = std::min(known.first_step_at, cut->first_step_at);
      if (cut->ended != kNoTime && (known.ended == kNoTime || cut->ended < known.ended)) {
        known.ended = cut->ended;
        known.next = cut->next;
      }
      same->callers.push_back(&study);
    }
  }
  return by_provider;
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

// When the limit fell, and what became of it.
std::string CourseOfCut(const AnnouncedCut& found) {
  const LimitCut& cut = found.cut;
  std::string text =
      cut.first_step_at < cut.at
          ? Say("It came down in steps, from {} to {}. ", Moment(cut.first_step_at), Moment(cut.at))
          : Say("The new limit first shows at {}. ", Moment(cut.at));
  if (cut.ended == kNoTime) return text;
  text += Say("It {} to {} at {}. ", cut.next > cut.after ? "rose" : "fell", Amount(cut.next),
              Moment(cut.ended));
  const std::vector<QuotaHistory>& quotas = found.callers.front()->profile.quotas;
  const auto quota = std::ranges::find(quotas, found.dimension, &QuotaHistory::dimension);
  const bool came_again =
      quota != quotas.end() &&
      std::ranges::count(quota->limits.spells, cut.after, &LimitSpell::limit) > 1;
  return came_again ? text + "The same cut came again later, and is counted here too. " : text;
}

Finding LimitFell(const Report& report, const AnnouncedCut& found) {
  const LimitCut& cut = found.cut;
  const CallerStudy& worst = *found.callers.front();
  const bool is_over = cut.ended != kNoTime;
  const QuotaStudy* quota = StudyOfQuota(report, found);
  const double window = quota != nullptr ? quota->window_seconds : kUnknown;
  const Share during = TrafficUnder(report, found, cut.after);
  Finding finding{.began = cut.first_step_at, .ended = cut.ended, .trouble = during};
  finding.headline = Say("{} fell from {} to {}{}", LimitWords(found.dimension), Amount(cut.before),
                         Amount(cut.after), Known(window) ? " " + EachWindow(window) : "");
  finding.evidence = CourseOfCut(found) +
                     RefusalWords(TrafficUnder(report, found, cut.before), during,
                                  worst.caller.ratio_known, is_over) +
                     ModelAndLostWork(found.callers);
  if (found.callers.size() == 1 && worst.limiter.safe_per_second * window <= cut.after) {
    AdvisePace(finding, PaceAdvice(worst, ""));
  } else {
    AdviseShares(finding, found.callers, cut.after, window, found.dimension);
  }
  if (quota != nullptr && quota->limit > cut.after && is_over) {
    finding.advice =
        Say("The limit is {} now. Ask the provider why it fell, and run any lost work again. If it "
            "falls again: {}",
            Amount(quota->limit), finding.advice);
  }
  finding.figures = {{"limit_before", cut.before},
                     {"limit_after", cut.after},
                     {"ratio_after", Quotient(during.some, during.all)}};
  return finding;
}

// A change of tier cuts several quotas at once. The finding is about the one that refused most.
void AddAnnouncedCuts(const Report& report, std::vector<SharedFinding>& findings) {
  for (auto& [provider, cuts] : CutsByProvider(report)) {
    std::ranges::stable_sort(cuts, std::greater(), [&report](const AnnouncedCut& found) {
      const QuotaStudy* quota = StudyOfQuota(report, found);
      return quota != nullptr ? quota->refused : 0;
    });
    const auto first = static_cast<std::ptrdiff_t>(findings.size());
    for (AnnouncedCut& found : cuts) {
      const auto told =
          std::find_if(findings.begin() + first, findings.end(), [&](const SharedFinding& known) {
            return std::ranges::count(known.callers, found.callers.front()) > 0;
          });
      if (told != findings.end()) {
        told->finding.evidence += Say(" Also, {} fell from {} to {}.", LimitWords(found.dimension),
                                      Amount(found.cut.before), Amount(found.cut.after));
        continue;
      }
      AddOtherUsers(report, found);
      findings.push_back({LimitFell(report, found), found.callers});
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
  finding.evidence += ModelAndLostWork(callers);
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
    double safe = own * calls / Calls(study);
    for (const QuotaStudy& quota : report.pools[study.pool].quotas) {
      if (quota.refused > 0 && !CountsTokens(quota.dimension))
        safe = std::fmin(safe, quota.limit / quota.window_seconds);
    }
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
