// Findings about what a caller does after a refusal: too much, or nothing.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {

namespace {

// As in the alert RateLimitRetryAfterIgnored.
constexpr uint64_t kFewestEarlyRetries = 3;

// One way in which a caller retries badly. `evidence` is empty if it does not.
struct RetryFault {
  std::string_view headline;
  std::string evidence;
};

RetryFault EarlyRetries(const CallerStudy& study) {
  const Caller& caller = study.caller;
  if (caller.early_retries < kFewestEarlyRetries) return {};
  return {"it retries before Retry-After is up",
          Say("{} of {} retries came early. ", FormatCount(caller.early_retries),
              FormatCount(caller.retries))};
}

RetryFault DelaysThatDoNotGrow(const CallerStudy& study) {
  const Profile& profile = study.profile;
  const double retries = Real(study.caller.retries);
  // Order ties a retry to its refusal only in a caller that makes one call at a time.
  const RetryDelays& delays = profile.delays_by_order.seen >= 0.9 * retries
                                  ? profile.delays_by_order
                                  : profile.delays_by_id;
  if (delays.seen < 10) return {};
  if (delays.at_once >= 0.6 * delays.seen) {
    return {"it retries with no delay",
            Say("{} of retries came within {} of the refusal. ",
                Percent(delays.at_once / delays.seen), Span(RetryDelays::kAtOnceSeconds))};
  }
  // Where first retries succeed, a backoff looks constant too, and does no harm.
  const Spread::Cluster usual = delays.chosen.Densest();
  if (usual.count < 0.85 * delays.seen || profile.refused_retries < 0.25 * retries) return {};
  return {"it retries at a constant delay",
          Say("{} of retries came after about {:.2g}s, however often the call had failed. ",
              Percent(usual.count / delays.seen), usual.seconds)};
}

// The finding gives all that is wrong with the retries, under the headline of `fault`.
std::optional<Finding> RetryFinding(const CallerStudy& study, const RetryFault& fault,
                                    const std::string& opening = "") {
  if (fault.evidence.empty()) return std::nullopt;
  const double extra = study.RetriesPerCall();
  const std::string faults = EarlyRetries(study).evidence + DelaysThatDoNotGrow(study).evidence;
  Finding finding{.headline = std::string(fault.headline), .evidence = opening + faults};
  if (Known(extra)) finding.evidence += Say("Retries added {} to its load. ", Percent(extra));
  finding.evidence += Say("{} of them were refused again.", Amount(study.profile.refused_retries));
  finding.advice =
      faults.empty() ? "Pace the first attempts, so that fewer need a retry, and cap the attempts."
                     : "Wait at least Retry-After, double the delay on each attempt, add random "
                       "jitter, and cap the attempts.";
  finding.figures = {{"retries", Real(study.caller.retries)},
                     {"early_retries", Real(study.caller.early_retries)},
                     {"refused_again", study.profile.refused_retries},
                     {"extra_load", extra}};
  return finding;
}

}  // namespace

std::optional<Finding> RetryStorm(const Report& /*report*/, const CallerStudy& study) {
  const Caller& caller = study.caller;
  const bool is_timed = study.profile.first != kNoTime;
  const Share worst =
      is_timed ? study.profile.most_retries : Share{Real(caller.requests), Real(caller.retries)};
  if (!caller.ratio_known || worst.all < kFewestRequestsOfAStorm ||
      worst.Ratio() <= kRetryShareOfAStorm)
    return std::nullopt;
  const std::string share = Say("{} of its requests{} were retries. ", Percent(worst.Ratio()),
                                is_timed ? " in its worst 5 minutes" : "");
  for (const RetryFault& fault : {EarlyRetries(study), DelaysThatDoNotGrow(study)}) {
    if (!fault.evidence.empty()) return RetryFinding(study, fault, share);
  }
  return RetryFinding(study, {"much of its traffic is retries", share}, share);
}

std::optional<Finding> RetryAfterIgnored(const Report& /*report*/, const CallerStudy& study) {
  return RetryFinding(study, EarlyRetries(study));
}

std::optional<Finding> NoBackoff(const Report& /*report*/, const CallerStudy& study) {
  return RetryFinding(study, DelaysThatDoNotGrow(study));
}

std::optional<Finding> NoRetry(const Report& report, const CallerStudy& study) {
  const Caller& caller = study.caller;
  const Profile& profile = study.profile;
  // A retry that succeeded would not show in a log of failures.
  if (!caller.ratio_known || caller.retries_exhausted > 0) return std::nullopt;
  const double judged =
      (profile.numbers_attempts ? Real(caller.rate_limited) : profile.traceable_refusals) -
      RefusalsAtEnd(report, study);
  if (judged < 5 || Real(caller.retries) > 0.02 * judged) return std::nullopt;

  Finding finding{.headline = "refused calls are never tried again"};
  finding.evidence = Say("{} were refused and {} retried, in a log whose {} would show a retry.",
                         Plural(caller.rate_limited, "call"),
                         caller.retries == 0 ? "none" : "only " + FormatCount(caller.retries),
                         profile.numbers_attempts ? "attempt numbers" : "request ids");
  finding.advice =
      "Treat 429 as retryable: wait for Retry-After and try again, or put the work back on its "
      "queue.";
  if (!profile.numbers_attempts) finding.advice += " If a retry gets a new id, log `attempt`.";
  finding.figures = {{"rate_limited", Real(caller.rate_limited)},
                     {"retries", Real(caller.retries)}};
  return finding;
}

}  // namespace throttlewatch
