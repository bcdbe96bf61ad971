#include "offline/inference/contest.h"

#include <algorithm>
#include <cmath>

namespace throttlewatch {
namespace {

// No log's times are out by more seconds than this, unless its requests are very slow.
constexpr double kLargestJitter = 2.5;

// The best of each kind that has one, closest first.
std::vector<Contender> Search(const std::vector<Timeline>& readings) {
  std::vector<Contender> field;
  for (const auto search : {FitTokenBucket, FitConcurrency, FitFixedWindow, FitSlidingWindow}) {
    Contender best;
    for (const Timeline& timeline : readings) {
      const Candidate found = search(timeline);
      if (found.misfit < best.candidate.misfit) best = {found, &timeline};
    }
    if (best.timeline != nullptr) field.push_back(best);
  }
  std::ranges::stable_sort(field, {}, [](const Contender& one) { return one.candidate.misfit; });
  return field;
}

double MisfitByChance(const Timeline& timeline, const Candidate& candidate) {
  const Timeline shuffled = Shuffled(timeline);
  const auto limit = static_cast<size_t>(candidate.limit);
  switch (candidate.kind) {
    case LimiterKind::kFixedWindow:
      return std::min(FixedWindowMisfit(shuffled, candidate),
                      SlidingWindowOf(shuffled, limit).misfit);
    case LimiterKind::kSlidingWindow:
      return SlidingWindowOf(shuffled, limit).misfit;
    case LimiterKind::kConcurrency:
      return ConcurrencyOf(shuffled, limit).misfit;
    default:
      return TokenBucketOf(shuffled, candidate.Rate()).misfit;
  }
}

// A limiter so loose that it fits shuffled outcomes as well explains nothing.
double LeadOverChance(const Contender& one) {
  return MisfitByChance(*one.timeline, one.candidate) / std::max(one.candidate.misfit, 1e-4);
}

// How far Retry-After strays from when the candidate would reopen, whatever its rounding. Unknown
// if the provider does not vary it.
double RetryAfterSpread(const Contender& contender) {
  const Candidate& candidate = contender.candidate;
  const Timeline& timeline = *contender.timeline;
  std::vector<double> waits, errors, off_grid;
  for (const Refusal& refusal : timeline.sampled) {
    if (!std::isfinite(refusal.retry_after)) continue;
    waits.push_back(refusal.retry_after);
    const double told = refusal.at + refusal.retry_after;
    const auto back = static_cast<size_t>(candidate.limit);
    if (Known(candidate.boundary)) {
      off_grid.push_back(std::remainder(told - candidate.boundary, candidate.window));
    }
    if (candidate.kind > LimiterKind::kSlidingWindow) {
      errors.push_back(std::max(0.0, refusal.retry_after - 1 / candidate.Rate()));
    } else if (refusal.admitted_before >= back) {
      errors.push_back(told - timeline.admitted[refusal.admitted_before - back]);
    }
  }
  const auto spread = [](const std::vector<double>& values) {
    return values.size() < 5 ? kUnknown : Quantile(values, 0.85) - Quantile(values, 0.15);
  };
  return spread(waits) > 2 ? std::fmin(spread(errors), spread(off_grid)) : kUnknown;
}

// A sliding window can repeat any pattern. Whether `one` gives a reason for this one.
bool ExplainsPattern(const Contender& one, const Candidate& sliding) {
  const Candidate& ours = one.candidate;
  if (ours.kind == LimiterKind::kTokenBucket) {
    const bool even_pace = ours.misfit * ours.Rate() < std::sqrt(sliding.limit) / 3;
    return even_pace && ours.misfit * 1.2 <= sliding.misfit;
  }
  if (ours.kind != LimiterKind::kFixedWindow) return false;
  if (ours.on_the_clock) return true;
  // It fits only by spanning several of these windows.
  return ours.misfit <= sliding.misfit && sliding.limit > ours.limit * 1.9 &&
         SlidingWindowOf(*one.timeline, static_cast<size_t>(ours.limit)).misfit >
             ours.misfit * 2 + 0.02;
}

bool Beats(const Contender& one, const Contender& rival) {
  const Candidate& ours = one.candidate;
  const Candidate& theirs = rival.candidate;
  const auto fits_closer = [&](const Candidate& near, const Candidate& far) {
    // Jitter that is smaller than the gaps between requests may not show in a misfit.
    const double unseen = 0.003 + one.timeline->resolution / 4 +
                          (Known(near.window) ? std::min(near.window / 500, 0.25) : 0);
    // Jitter also blurs where a fixed window begins, which a sliding one need not know.
    const bool favoured =
        near.kind == LimiterKind::kSlidingWindow && far.kind == LimiterKind::kFixedWindow;
    return far.misfit > near.misfit * (favoured ? 3 : 2) + unseen;
  };
  if (fits_closer(ours, theirs)) return true;
  if (fits_closer(theirs, ours)) return false;
  if (theirs.kind == LimiterKind::kSlidingWindow && ExplainsPattern(one, theirs)) return true;
  return ours.misfit <= theirs.misfit + 0.01 && RetryAfterSpread(one) < 1.5 &&
         RetryAfterSpread(rival) > 3;
}

}  // namespace

Contest HoldContest(const std::vector<Timeline>& readings) {
  const std::vector<Contender> field = Search(readings);
  auto first = field.begin();
  double lead = 0;
  for (; first != field.end(); ++first) {
    lead = LeadOverChance(*first);
    const double needed = first->candidate.misfit > kLargestJitter ? 15
                          : first == field.begin()                 ? 2.5
                                                                   : 6;
    if (lead > needed) break;
  }
  Contest contest;
  for (auto one = first; one != field.end(); ++one) {
    if (one == first ||
        (!Beats(*first, *one) && LeadOverChance(*one) > std::clamp(lead / 5, 1.5, 2.5))) {
      contest.leaders.push_back(*one);
    }
  }
  const auto winner = std::ranges::find_if(contest.leaders, [&](const Contender& one) {
    return std::ranges::all_of(contest.leaders, [&](const Contender& rival) {
      return &rival == &one || Beats(one, rival);
    });
  });
  if (winner == contest.leaders.end()) return contest;
  contest.leaders = {*winner};
  for (const Contender& one : field) {
    if (one.candidate.kind != contest.leaders[0].candidate.kind)
      contest.runner_up.KeepBetter(one.candidate);
  }
  return contest;
}

}  // namespace throttlewatch
