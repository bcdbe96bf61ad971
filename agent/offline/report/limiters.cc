#include "offline/report/limiters.h"

#include "offline/print/words.h"
#include "offline/report/findings.h"
#include "offline/report/onset.h"

namespace throttlewatch {
namespace {

// Why the timeline cannot be replayed, if it cannot.
std::string_view ObstacleToReplay(const CallerAnalysis& analysis) {
  if (analysis.caller.rate_limited == 0) return "It was never refused.";
  if (analysis.caller.name == kOverflowLabel) return "This row adds up several callers.";
  if (IsOutOfCredit(analysis)) return "It was refused for billing, and not for its rate.";
  if (IsRefusedForTokens(analysis))
    return "It was refused for its tokens, and not for its requests.";
  const auto has_several_limits = [](const QuotaHistory& quota) {
    return quota.limits.HasTwoAtOnce();
  };
  if (std::ranges::any_of(analysis.profile.quotas, has_several_limits)) {
    return "It is told several limits, so it has several keys or models. Log `key_id` and `model`.";
  }
  if (!analysis.caller.ratio_known) return "Its successes are not logged.";
  if (analysis.attempts.empty()) return "Its refusals have no times.";
  if (analysis.profile.sampled) return "Its lines stand for several attempts each (event_count).";
  return {};
}

// Sets the caller's limiter, and returns whether one was identified. Inference costs more for each
// attempt than reading its line does, so `failure_budget` bounds the attempts that are spent on
// callers with no answer. Once it is used up, the remaining callers get only a short stretch.
bool InferLimiterOf(const Report& report, CallerAnalysis& analysis, size_t& failure_budget) {
  // A judgement: enough for several windows of a small limit, and cheap for thousands of callers.
  constexpr size_t kShortStretch = 400;
  analysis.limiter.evidence = ObstacleToReplay(analysis);
  if (!analysis.limiter.evidence.empty()) return false;
  std::span<const TimedAttempt> attempts = analysis.attempts;
  // If the limit was cut without notice, use only the attempts made while the cut lasted. Those
  // before and after it were under another limit, and would contradict this one.
  if (const auto onset = FindOnset(report, analysis); onset && onset->at < attempts.back().at) {
    while (attempts.front().at < onset->at) attempts = attempts.subspan(1);
    while (onset->ended != kNoTime && attempts.size() > 1 && !attempts.back().refused)
      attempts = attempts.first(attempts.size() - 1);
  }
  if (failure_budget == 0) attempts = AroundFirstRefusal(attempts, kShortStretch);
  analysis.limiter = InferLimiter(attempts);
  if (analysis.limiter.kind != LimiterKind::kUnidentified) return true;
  failure_budget -= std::min(failure_budget, attempts.size());
  return false;
}

}  // namespace

void InferLimiters(Report& report) {
  // The budget is one full-length inference, plus a part that grows with the logs. The part is
  // small so that failed inference adds little to the time that reading them took.
  constexpr size_t kEventsPerBudgetedAttempt = 64;
  size_t failure_budget = kMaxFitAttempts + report.coverage.events / kEventsPerBudgetedAttempt;
  for (Pool& pool : report.pools) {
    const bool is_shared = pool.together && InferLimiterOf(report, *pool.together, failure_budget);
    for (const size_t caller : pool.callers) {
      CallerAnalysis& analysis = report.callers[caller];
      if (!is_shared) {
        InferLimiterOf(report, analysis, failure_budget);
        continue;
      }
      analysis.limiter = pool.together->limiter;
      analysis.limiter.safe_per_second *= Calls(analysis) / Calls(*pool.together);
      analysis.limiter_is_pools = true;
    }
  }
}

}  // namespace throttlewatch
