// The sentences for LimiterFit::evidence that contain figures or names. They decide nothing. Pure
// functions.
#pragma once

#include <string>

#include "offline/inference/contest.h"

namespace throttlewatch {

// Why a kind was chosen. `fit` has the rounded figures that the report shows.
std::string QueueEvidence(const LimiterFit& fit, double longest_delay);
std::string ConcurrencyEvidence(const Contender& winner, const Candidate& runner_up);
std::string RateLimitEvidence(const LimiterFit& fit, const Contender& winner,
                              const Candidate& runner_up, size_t replayed_refusals);

// Why none was.
std::string TooFewAttemptsEvidence(std::span<const TimedAttempt> attempts);
std::string TieEvidence(LimiterKind first, LimiterKind second);
std::string EitherBucketEvidence(const Timeline& timeline);

}  // namespace throttlewatch
