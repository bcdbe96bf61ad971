// The finding that a caller's mean rate is under its limit, but its bursts of a few seconds are
// over it. Such a caller needs pacing, and no more quota.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// The traffic of a caller's excerpt, from its first burst of refusals on. Rates are per second.
struct Burstiness {
  int bursts = 0;
  double mean = 0;       // with each refused call counted once, however often it was retried
  double in_bursts = 0;  // the mean of the seconds with a refusal
  double accepted_in_bursts = 0;
  double peak = 0;
  double limit = kUnknown;  // the rate of the inferred limiter
};

Burstiness MeasureBursts(const CallerAnalysis& analysis) {
  using std::chrono::seconds;
  // Refusals further apart than this belong to separate bursts. It allows one second with none
  // inside a burst.
  constexpr seconds kLongestGapInBurst(2);
  const auto second_of = [](const TimedAttempt& attempt) {
    return std::chrono::floor<seconds>(attempt.at);
  };
  Burstiness found{.limit = analysis.limiter.limit / analysis.limiter.window_seconds};
  Share so_far;
  // The mean is taken up to the start of the last burst, so that it covers as many quiet periods as
  // bursts.
  Share to_last_burst;
  Share refusing;
  double refusing_seconds = 0;
  Time first = kNoTime;
  Time last_burst = kNoTime;
  Time last = kNoTime;
  for (auto at = analysis.attempts.begin(); at != analysis.attempts.end();) {
    const Time second = second_of(*at);
    Share now;
    for (; at != analysis.attempts.end() && second_of(*at) == second; ++at) {
      now = {now.all + 1, now.some + (at->refused ? 1 : 0)};
    }
    if (now.some > 0) {
      if (first == kNoTime) first = second;
      if (second - last > kLongestGapInBurst) {
        ++found.bursts;
        last_burst = second;
        to_last_burst = so_far;
      }
      last = second;
      refusing = {refusing.all + now.all, refusing.some + now.some};
      ++refusing_seconds;
    }
    if (first != kNoTime) so_far = {so_far.all + now.all, so_far.some + now.some};
    found.peak = std::max(found.peak, now.all);
  }
  // The excerpt does not say which attempts were retries, so the caller's overall share is used.
  const double retried =
      std::min(1.0, Real(analysis.caller.retries) / Real(analysis.caller.rate_limited));
  found.mean =
      Quotient(to_last_burst.all - retried * to_last_burst.some, Seconds(last_burst - first));
  found.in_bursts = Quotient(refusing.all, refusing_seconds);
  found.accepted_in_bursts = Quotient(refusing.all - refusing.some, refusing_seconds);
  return found;
}

// Whether the same calls would fit under the limit if they were spread evenly. The thresholds are
// judgements: looser ones would tell more callers that pacing is enough when it is not.
bool PacingWouldBeEnough(const Burstiness& found) {
  // This leaves some room under the 90% of the limit that is advised as a safe pace.
  constexpr double kHighestMeanAsShareOfLimit = 0.85;
  if (Known(found.limit))
    return found.mean < kHighestMeanAsShareOfLimit * found.limit && found.peak > found.limit;

  // With no limiter identified, the bursts must stand far above the mean, and what was accepted
  // during them must show that the provider allows well over the mean. The spare requests keep two
  // or three calls from counting as a burst for a caller that is nearly idle.
  constexpr double kTimesMeanInBursts = 4;
  constexpr double kSpareRequests = 3;
  constexpr double kTimesMeanAccepted = 1.5;
  return found.in_bursts >= kTimesMeanInBursts * found.mean + kSpareRequests &&
         found.accepted_in_bursts >= kTimesMeanAccepted * found.mean;
}

Finding DescribeBursts(const CallerAnalysis& analysis, const Burstiness& found) {
  Finding finding{.headline = "its mean rate is under the limit, but its bursts are over it"};
  finding.evidence = Say(
      "It averages {}, {}, but reaches {}. It was refused in {} separate bursts.", Pace(found.mean),
      Known(found.limit)
          ? "against a limit of " + Pace(found.limit)
          : Say("and {} got through while it was refused", Pace(found.accepted_in_bursts)),
      Pace(found.peak), found.bursts);
  finding.advice = Say("Pace it {} with a limiter in the client; it needs no more quota.",
                       PaceAdvice(analysis, "evenly"));
  finding.figures = {{"mean_per_second", found.mean},
                     {"peak_per_second", found.peak},
                     {"limit_per_second", found.limit}};
  return finding;
}

}  // namespace

std::optional<Finding> ShortBursts(const Report& report, const CallerAnalysis& analysis) {
  // One or two bursts are incidents, and not yet the way that the caller behaves.
  constexpr int kFewestBursts = 3;
  if (analysis.caller.rate_limited < kFewestRefusalsForAPattern || !analysis.caller.ratio_known ||
      analysis.profile.sampled || IsRefusedForTokens(analysis) || analysis.limiter_is_pools) {
    return std::nullopt;
  }
  const Burstiness found = MeasureBursts(analysis);
  if (found.bursts < kFewestBursts || !PacingWouldBeEnough(found) ||
      ScheduledBurst(report, analysis))
    return std::nullopt;
  return DescribeBursts(analysis, found);
}

}  // namespace throttlewatch
