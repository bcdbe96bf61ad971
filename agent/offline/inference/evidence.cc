#include "offline/inference/evidence.h"

#include <fmt/format.h>

#include <algorithm>

namespace throttlewatch {
namespace {

std::string KindWords(LimiterKind kind) {
  if (kind == LimiterKind::kConcurrency) return "limit on concurrency";
  std::string words(LimiterName(kind));
  std::ranges::replace(words, '_', ' ');
  return words;
}

// "explains the 412 refusals to within 30ms, where a token bucket is out by 9s"
std::string MisfitWords(const Contender& winner, const Candidate& runner_up) {
  const double within = std::max(winner.candidate.misfit, winner.timeline->resolution);
  std::string words = fmt::format("explains the {} refusals to within {}",
                                  FormatCount(winner.timeline->refusals), FormatSpan(within));
  if (runner_up.misfit != kNoFit && runner_up.misfit > within) {
    words += fmt::format(", where a {} is out by {}", KindWords(runner_up.kind),
                         FormatSpan(runner_up.misfit));
  }
  return words;
}

}  // namespace

std::string QueueEvidence(const LimiterFit& fit, double longest_delay) {
  return fmt::format(
      "Latency follows the length of a queue that drains {:g} requests in {}, with waits of up to "
      "{}.",
      fit.limit, FormatSpan(fit.window_seconds), FormatSpan(longest_delay));
}

std::string ConcurrencyEvidence(const Contender& winner, const Candidate& runner_up) {
  return fmt::format("A limit of {:g} in flight {}.", winner.candidate.limit,
                     MisfitWords(winner, runner_up));
}

std::string RateLimitEvidence(const LimiterFit& fit, const Contender& winner,
                              const Candidate& runner_up, size_t replayed_refusals) {
  const bool may_be_leaky =
      fit.kind == LimiterKind::kTokenBucket && winner.timeline->durations.empty();
  return fmt::format(
      "A {} of {:g} in {}{} {}; a replay through it gives {}{}.", KindWords(fit.kind), fit.limit,
      FormatSpan(fit.window_seconds),
      Known(fit.burst) ? fmt::format(", with bursts of {:g} or more,", fit.burst) : "",
      MisfitWords(winner, runner_up), FormatCount(replayed_refusals),
      may_be_leaky ? " (with no durations, a leaky bucket may look the same)" : "");
}

std::string TooFewAttemptsEvidence(std::span<const TimedAttempt> attempts) {
  return fmt::format("There is too little to go on: {} refused of {}.",
                     FormatCount(std::ranges::count(attempts, true, &TimedAttempt::refused)),
                     FormatCount(attempts.size()));
}

std::string TieEvidence(LimiterKind first, LimiterKind second) {
  return fmt::format("A {} and a {} explain the refusals about equally well.", KindWords(first),
                     KindWords(second));
}

std::string EitherBucketEvidence(const Timeline& timeline) {
  return fmt::format(
      "Requests are admitted at an even pace, which a token bucket and a leaky bucket both "
      "explain{}.",
      timeline.durations.empty() ? "; log each request's duration to tell them apart" : "");
}

}  // namespace throttlewatch
