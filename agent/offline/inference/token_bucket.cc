// The search for a token bucket. A bucket is empty at every refusal, so between two refusals it can
// admit only the tokens that it gained in that time. It admits fewer if it filled up meanwhile and
// lost some. So the fastest pace between any two refusals is its rate. Given the rate, its size is
// the furthest that the admissions ever ran ahead of that rate.
#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

// What was admitted between two refusals.
struct Stretch {
  double admissions = 0;
  double seconds = 0;
};

// The stretch whose admissions exceed what `rate` would allow by the greatest number.
Stretch FurthestAhead(const std::vector<SampledRefusal>& refusals, double rate) {
  assert(!refusals.empty());
  const auto lead = [rate](const SampledRefusal& refusal) {
    return static_cast<double>(refusal.admitted_before) - rate * refusal.at;
  };
  const SampledRefusal* lowest = &refusals.front();
  Stretch best;
  double most = 0;
  for (const SampledRefusal& refusal : refusals) {
    const double gain = lead(refusal) - lead(*lowest);
    if (gain < 0) lowest = &refusal;
    if (gain > most) {
      most = gain;
      best = {static_cast<double>(refusal.admitted_before - lowest->admitted_before),
              refusal.at - lowest->at};
    }
  }
  return best;
}

// The stretch with the greatest (admissions - slack) / seconds. Without the slack, a very short
// stretch with one mistimed admission would win. It uses Dinkelbach's method: find the stretch that
// is furthest ahead of `rate`, raise `rate` to that stretch's, and repeat. `rate` must start no
// higher than the result, and is left at it. The stretch is empty if none is faster than `rate`.
Stretch FastestStretch(const std::vector<SampledRefusal>& refusals, double slack, double& rate) {
  // The method converges in a few steps, so this only bounds the time.
  constexpr int kMostSteps = 12;
  Stretch fastest;
  for (int step = 0; step < kMostSteps; ++step) {
    const Stretch found = FurthestAhead(refusals, rate);
    if (found.seconds <= 0 || (found.admissions - slack) / found.seconds <= rate) break;
    fastest = found;
    rate = (found.admissions - slack) / found.seconds;
  }
  return fastest;
}

// Buckets are compared by their misfit in tokens. In seconds, a far too fast bucket would score
// well, because it fits any refusal that is near an admission.
double MisfitTokens(const Candidate& bucket) { return bucket.misfit * bucket.limit; }

}  // namespace

Candidate TokenBucketOf(const Timeline& timeline, double rate) {
  const std::vector<double>& admitted = timeline.admitted;
  const double interval = 1 / rate;
  // `full_at[i]` is when the bucket would be full again after admission i, if it began full, and
  // `deepest` is the furthest from full that any admission found it, in seconds of refilling.
  std::vector<double> full_at(admitted.size());
  double deepest = 0;
  double latest_start = kNoFit;
  double full = admitted.front();
  for (size_t i = 0; i < admitted.size(); ++i) {
    deepest = std::max(deepest, full - admitted[i]);
    latest_start = std::min(latest_start, admitted[i] - static_cast<double>(i) * interval);
    full = full_at[i] = std::max(full, admitted[i]) + interval;
  }
  // The bucket need not have been full when the log began. Assume the emptiest start that would
  // still have allowed every admission, since that explains the most refusals.
  for (size_t i = 0; i < admitted.size(); ++i) {
    full_at[i] =
        std::max(full_at[i], latest_start + deepest + static_cast<double>(i + 1) * interval);
  }
  // A bucket of size B has a token B - 1 intervals before it is full, so the shift gives its size.
  const auto [shift, misfit] = BestShift(timeline, full_at, 0);
  return {.kind = LimiterKind::kTokenBucket,
          .limit = rate,
          .window = 1,
          .burst = std::max(1.0, 1 - shift * rate),
          .misfit = misfit};
}

Candidate FitTokenBucket(const Timeline& timeline) {
  // How many admissions to put down to jitter is not known, so a wide range is tried. The largest
  // is first, since it gives the lowest rate and each search starts from the rate of the one
  // before.
  constexpr std::array kSlacks = {81.0, 27.0, 9.0, 3.0, 1.0};
  // The best rate is then refined by steps that halve. Each round costs up to two scorings, and
  // seven narrow the error to about a hundredth. A step is capped so that the rate stays well above
  // zero.
  constexpr int kRefiningRounds = 7;
  constexpr double kLargestStepAsShareOfRate = 0.25;

  Candidate best;
  double step = 0;  // how far the rate of `best` may be from the true one
  const auto consider = [&](double rate) {
    const Candidate tried = TokenBucketOf(timeline, rate);
    const bool better = best.misfit == kNoFit || MisfitTokens(tried) < MisfitTokens(best);
    if (better) best = tried;
    return better;
  };
  double lower_bound = 0;
  double last_rate = 0;
  for (const double slack : kSlacks) {
    const Stretch stretch = FastestStretch(timeline.sampled_refusals, slack, lower_bound);
    if (stretch.seconds <= 0) continue;
    const double rate = stretch.admissions / stretch.seconds;
    if (rate != last_rate && consider(rate)) step = (1 + MisfitTokens(best)) / stretch.seconds;
    last_rate = rate;
  }
  for (int round = 0; round < kRefiningRounds && best.misfit != kNoFit && best.misfit > 0;
       ++round) {
    step = std::min(step, best.limit * kLargestStepAsShareOfRate);
    if (!consider(best.limit - step)) consider(best.limit + step);
    step /= 2;
  }
  return best;
}

}  // namespace throttlewatch
