#include "offline/report/limiters.h"

#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// Why the timeline cannot be replayed, if it cannot.
std::string_view ObstacleToReplay(const CallerStudy& study) {
  if (study.caller.rate_limited == 0) return "It was never refused.";
  if (study.caller.name == kOverflowLabel) return "This row adds up several callers.";
  if (IsOutOfCredit(study)) return "It was refused for billing, and not for its rate.";
  if (IsRefusedForTokens(study)) return "It was refused for its tokens, and not for its requests.";
  const auto has_several_limits = [](const QuotaHistory& quota) {
    return quota.limits.HasTwoAtOnce();
  };
  if (std::ranges::any_of(study.profile.quotas, has_several_limits)) {
    return "It is told several limits, so it has several keys or models. Log `key_id` and `model`.";
  }
  if (!study.caller.ratio_known) return "Its successes are not logged.";
  if (study.attempts.empty()) return "Its refusals have no times.";
  if (study.profile.sampled) return "Its lines stand for several attempts each (event_count).";
  return {};
}

// Replaying an attempt costs more than reading its line. So once `patience` attempts have been
// replayed in vain, the callers with fewer refusals get only a short stretch.
bool Infer(const Report& report, CallerStudy& study, size_t& patience) {
  constexpr size_t kShortStretch = 400;
  study.limiter.evidence = ObstacleToReplay(study);
  if (!study.limiter.evidence.empty()) return false;
  std::span<const TimedAttempt> attempts = study.attempts;
  // What passed before or after an unannounced cut would contradict its limiter.
  if (const auto onset = FindOnset(report, study); onset && onset->at < attempts.back().at) {
    while (attempts.front().at < onset->at) attempts = attempts.subspan(1);
    while (onset->ended != kNoTime && attempts.size() > 1 && !attempts.back().refused)
      attempts = attempts.first(attempts.size() - 1);
  }
  if (patience == 0) attempts = AroundFirstRefusal(attempts, kShortStretch);
  study.limiter = InferLimiter(attempts);
  if (study.limiter.kind != LimiterKind::kUnidentified) return true;
  patience -= std::min(patience, attempts.size());
  return false;
}

}  // namespace

void InferLimiters(Report& report) {
  size_t patience = kMaxFitAttempts + report.coverage.events / 64;
  for (Pool& pool : report.pools) {
    const bool is_shared = pool.together && Infer(report, *pool.together, patience);
    for (const size_t caller : pool.callers) {
      CallerStudy& study = report.callers[caller];
      if (!is_shared) {
        Infer(report, study, patience);
        continue;
      }
      study.limiter = pool.together->limiter;
      study.limiter.safe_per_second *= Calls(study) / Calls(*pool.together);
      study.limiter_is_pools = true;
    }
  }
}

}  // namespace throttlewatch
