// Findings about the account: it needs a payment, or someone else spends its quota.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// The other callers that seem to spend this quota: those of its pool, or with no labels to go by,
// those that are told the same limit.
std::vector<const Row*> OtherSpenders(const Report& report, const CallerStudy& study,
                                      const QuotaHistory& quota) {
  const Pool& pool = report.pools[study.pool];
  std::vector<const Row*> others;
  if (&study == &report.Whole(pool) && pool.name.name.empty()) return others;
  for (const CallerStudy& other : report.callers) {
    const bool has_same_limit =
        std::ranges::any_of(other.profile.quotas, [&](const QuotaHistory& theirs) {
          return theirs.dimension == quota.dimension && theirs.limit == quota.limit;
        });
    if (&other != &study && has_same_limit && (other.pool == study.pool || !pool.name.name.empty()))
      others.push_back(&other.caller);
  }
  return others;
}

}  // namespace

std::optional<Finding> OutOfCredit(const Report& /*report*/, const CallerStudy& study) {
  const Caller& caller = study.caller;
  if (caller.out_of_credit == 0) return std::nullopt;
  Finding finding{.began = study.profile.first_out_of_credit,
                  .headline = "the account is out of credit"};
  finding.evidence = Say("The provider said so for {}", Plural(caller.out_of_credit, "attempt"));
  finding.evidence += finding.began == kNoTime ? "."
                                               : Say(", from {} to {}.", Moment(finding.began),
                                                     Moment(caller.last_out_of_credit_at));
  if (caller.retries_exhausted > 0)
    finding.evidence += Say(" Calls given up: {}.", FormatCount(caller.retries_exhausted));
  finding.advice =
      "It needs a payment, not a slower caller: add credit at the provider, or raise the account's "
      "spending limit.";
  finding.figures = {{"out_of_credit", Real(caller.out_of_credit)}};
  return finding;
}

std::optional<Finding> QuotaTooSmall(const Pool& pool, const Studies& callers) {
  constexpr double kFewestRefusals = 10;
  const QuotaStudy& quota = *std::ranges::max_element(pool.quotas, {}, &QuotaStudy::refused);
  if (quota.refused < kFewestRefusals || !(quota.needed > quota.limit) || !quota.others.empty())
    return std::nullopt;
  const std::string_view unit =
      CountsTokens(quota.dimension) ? quota.dimension : std::string_view("requests");
  Finding finding{.headline =
                      Say("{} callers share a quota of {} {} {}, and need more", callers.size(),
                          Amount(quota.limit), unit, EachWindow(quota.window_seconds))};
  finding.evidence = Say("At their busiest they wanted {}. It refused {}.", Amount(quota.needed),
                         Plural(static_cast<uint64_t>(quota.refused), "request"));
  AdviseShares(finding, callers, quota.limit, quota.window_seconds, quota.dimension);
  finding.figures = {{"limit", quota.limit}, {"needed", quota.needed}};
  return finding;
}

std::optional<Finding> SharedQuota(const Report& report, const CallerStudy& study) {
  if (!study.caller.ratio_known) return std::nullopt;
  for (const QuotaHistory& quota : study.profile.quotas) {
    // The log does not say how many tokens or points a call costs.
    const bool counts_calls = quota.dimension == kDefaultLabel || Contains(quota.dimension, "req");
    const bool matters = study.caller.rate_limited > 0 || quota.most_used >= 0.5;
    // One that rises as often as it falls is several counters, or a bucket that keeps up.
    const bool counts_down = quota.rises * 3 <= quota.pairs;
    if (!counts_calls || !counts_down || !matters || quota.pairs < 20 || quota.own_spend < 10 ||
        quota.fell < 1.5 * quota.own_spend + 10) {
      continue;
    }
    const std::vector<const Row*> others = OtherSpenders(report, study, quota);
    // One service's endpoints share their key as a matter of course.
    const auto is_own = [&](const Row* other) { return other->service == study.caller.service; };
    if (report.pools[study.pool].together && !others.empty() && std::ranges::all_of(others, is_own))
      continue;
    const double others_share = 1 - quota.own_spend / quota.fell;
    Finding finding{.headline =
                        Say("something else spends {} of its quota", Percent(others_share))};
    finding.evidence =
        Say("`remaining` fell by {} while this caller spent {}. ", Amount(quota.fell),
            Amount(quota.own_spend)) +
        (others.empty() ? "The rest is not in these logs: another host or program on the same "
                          "key, unless a call costs more than one."
                        : Say("The same limit is reported to {}.", SomeNames(others)));
    finding.advice = "Give each user of the key its own, or pace them together.";
    finding.figures = {{"remaining_fell", quota.fell}, {"own_spend", quota.own_spend}};
    return finding;
  }
  return std::nullopt;
}

}  // namespace throttlewatch
