// A bucket is empty at every refusal, so what it admits between two refusals is at most what it
// gained. The fastest such stretch gives its rate, and the deepest it was drawn gives its size.
#include <algorithm>
#include <cmath>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

struct Stretch {
  double admissions = 0;
  double seconds = 0;
};

// The stretch between two refusals that most outruns `rate`.
Stretch FurthestAhead(const std::vector<Refusal>& refusals, double rate) {
  const auto lead = [rate](const Refusal& refusal) {
    return static_cast<double>(refusal.admitted_before) - rate * refusal.at;
  };
  const Refusal* lowest = &refusals.front();
  Stretch best;
  double most = 0;
  for (const Refusal& refusal : refusals) {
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

// The fastest stretch once `slack` admissions are put down to jitter, by Dinkelbach's method from a
// `rate` that is no faster. Empty if there is none.
Stretch FastestStretch(const std::vector<Refusal>& refusals, double slack, double& rate) {
  Stretch fastest;
  for (int step = 0; step < 12; ++step) {
    const Stretch found = FurthestAhead(refusals, rate);
    if (found.seconds <= 0 || (found.admissions - slack) / found.seconds <= rate) break;
    fastest = found;
    rate = (found.admissions - slack) / found.seconds;
  }
  return fastest;
}

// In seconds, a bucket that refills at once would fit any refusal that is near an admission.
double MisfitTokens(const Candidate& bucket) { return bucket.misfit * bucket.limit; }

}  // namespace

Candidate TokenBucketOf(const Timeline& timeline, double rate) {
  const std::vector<double>& admitted = timeline.admitted;
  const double interval = 1 / rate;
  std::vector<double> full_at(admitted.size());
  double deepest = 0;
  double latest_start = kNoFit;
  double full = admitted.front();
  for (size_t i = 0; i < admitted.size(); ++i) {
    deepest = std::max(deepest, full - admitted[i]);
    latest_start = std::min(latest_start, admitted[i] - static_cast<double>(i) * interval);
    full = full_at[i] = std::max(full, admitted[i]) + interval;
  }
  // The log may begin with the bucket in any state: take the emptiest that no admission rules out.
  for (size_t i = 0; i < admitted.size(); ++i) {
    full_at[i] =
        std::max(full_at[i], latest_start + deepest + static_cast<double>(i + 1) * interval);
  }
  const auto [shift, misfit] = BestShift(timeline, full_at, 0);
  return {.kind = LimiterKind::kTokenBucket,
          .limit = rate,
          .window = 1,
          .burst = std::max(1.0, 1 - shift * rate),
          .misfit = misfit};
}

Candidate FitTokenBucket(const Timeline& timeline) {
  Candidate best;
  double step = 0;  // how far its rate may be out
  const auto consider = [&](double rate) {
    const Candidate tried = TokenBucketOf(timeline, rate);
    const bool better = best.misfit == kNoFit || MisfitTokens(tried) < MisfitTokens(best);
    if (better) best = tried;
    return better;
  };
  double floor = 0;
  double last_rate = 0;
  for (const double slack : {81, 27, 9, 3, 1}) {
    const Stretch stretch = FastestStretch(timeline.sampled, slack, floor);
    if (stretch.seconds <= 0) continue;
    const double rate = stretch.admissions / stretch.seconds;
    if (rate != last_rate && consider(rate)) step = (1 + MisfitTokens(best)) / stretch.seconds;
    last_rate = rate;
  }
  for (int round = 0; round < 7 && best.misfit != kNoFit && best.misfit > 0; ++round) {
    step = std::min(step, best.limit / 4);
    if (!consider(best.limit - step)) consider(best.limit + step);
    step /= 2;
  }
  return best;
}

}  // namespace throttlewatch
