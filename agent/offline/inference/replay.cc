#include "offline/inference/replay.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/limiter.h"

namespace throttlewatch {
namespace {

Limiter ModelOf(const Timeline& timeline, const Candidate& candidate) {
  if (candidate.kind == LimiterKind::kTokenBucket) {
    // The burst is rounded up, unless it is over a whole number by so little that jitter explains
    // it.
    constexpr double kBurstRoundingSlack = 0.05;
    return TokenBucket(kLimitForAnyRate, WindowForRate(candidate.Rate()),
                       std::llround(std::ceil(candidate.burst - kBurstRoundingSlack)));
  }
  assert(candidate.kind == LimiterKind::kFixedWindow ||
         candidate.kind == LimiterKind::kSlidingWindow);
  const int64_t limit = std::llround(candidate.limit);
  const Duration window = FromSeconds(candidate.window);
  if (candidate.kind == LimiterKind::kSlidingWindow) return SlidingWindow(limit, window);
  if (!Known(candidate.boundary)) return FixedWindow::FromFirstRequest(limit, window);
  return FixedWindow(limit, window, timeline.origin + FromSeconds(candidate.boundary));
}

}  // namespace

Replay ReplayThrough(const Timeline& timeline, const Candidate& candidate) {
  // Both are judgements. More parts or a tighter tolerance (here 5%) would catch smaller changes of
  // limit, but would also reject more limits that are right.
  constexpr size_t kParts = 3;
  constexpr double kAdmissionsPerToleratedDifference = 20;
  Limiter model = ModelOf(timeline, candidate);
  // The counts may also differ by one whole allowance, because the model starts unused and its
  // windows may be out of step with the provider's.
  const double allowance = Known(candidate.burst) ? candidate.burst : candidate.limit;
  Replay replay;
  const std::vector<Arrival>& all = timeline.arrivals;
  for (size_t part = 0; part < kParts; ++part) {
    double logged = 0, modelled = 0;
    for (size_t i = all.size() * part / kParts; i < all.size() * (part + 1) / kParts; ++i) {
      const bool admitted = Admit(model, timeline.origin + FromSeconds(all[i].at)).admitted;
      logged += all[i].refused ? 0 : 1;
      modelled += admitted ? 1 : 0;
      replay.refusals += admitted ? 0 : 1;
    }
    if (std::abs(logged - modelled) > allowance + logged / kAdmissionsPerToleratedDifference)
      replay.holds_throughout = false;
  }
  return replay;
}

}  // namespace throttlewatch
