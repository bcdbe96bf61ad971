// Findings about what a caller does after a refusal: too much, or nothing.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {

std::optional<Finding> RetryStorm(const Report& /*report*/, const CallerStudy& study) {
  const Profile& profile = study.profile;
  const double retries = Real(study.caller.retries);
  const double early = Real(study.caller.early_retries);
  // Order ties a retry to its refusal only in a caller that makes one call at a time.
  const RetryDelays& delays = profile.delays_by_order.seen >= 0.9 * retries
                                  ? profile.delays_by_order
                                  : profile.delays_by_id;
  const Spread::Cluster usual = delays.chosen.Densest();
  const bool enough = delays.seen >= 10;

  Finding finding;
  const auto add = [&finding](std::string_view headline, const std::string& evidence) {
    if (finding.headline.empty()) finding.headline = headline;
    finding.evidence += evidence + " ";
  };
  if (early >= 3 && early >= 0.1 * retries) {
    add("it retries before Retry-After is up",
        Say("{} of {} retries came early.", Amount(early), Amount(retries)));
  }
  if (enough && delays.at_once >= 0.6 * delays.seen) {
    add("it retries with no delay", Say("{} came within {} of the refusal.",
                                        Percent(delays.at_once / delays.seen) + " of retries",
                                        Span(RetryDelays::kAtOnceSeconds)));
  } else if (enough && usual.count >= 0.85 * delays.seen &&
             profile.refused_retries >= 0.25 * retries) {
    // Where first retries succeed, a backoff looks constant too, and does no harm.
    add("it retries at a constant delay",
        Say("{} of retries came after about {:.2g}s, however often the call had failed.",
            Percent(usual.count / delays.seen), usual.seconds));
  }
  if (finding.headline.empty()) return std::nullopt;

  const double extra = study.RetriesPerCall();
  if (Known(extra)) finding.evidence += Say("Retries added {} to its load. ", Percent(extra));
  finding.evidence += Say("{} of them were refused again.", Amount(profile.refused_retries));
  finding.advice =
      "Wait at least Retry-After, double the delay on each attempt, add random jitter, and cap the "
      "attempts.";
  finding.figures = {{"retries", retries},
                     {"early_retries", early},
                     {"refused_again", profile.refused_retries},
                     {"extra_load", extra}};
  return finding;
}

std::optional<Finding> NoRetry(const Report& report, const CallerStudy& study) {
  const Caller& caller = study.caller;
  const Profile& profile = study.profile;
  // A retry that succeeded would not show in a log of failures.
  if (!caller.ratio_known || caller.retries_exhausted > 0) return std::nullopt;
  double judged = profile.numbers_attempts ? Real(caller.rate_limited) : profile.traceable_refusals;
  if (profile.first != kNoTime) {
    // The retries of the last refusals may lie beyond the end of the log.
    const Time late =
        report.coverage.last - FromSeconds(std::max(10.0, 1.5 * profile.longest_retry_after));
    for (const Bin& bin : profile.series.bins()) judged -= bin.first_some > late ? bin.some : 0;
  }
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
