// The thresholds here were tuned on simulations, and are not derived. Unless its comment says
// otherwise, a stricter value turns some wrong answers into "unknown", and some right ones too.
#include "offline/inference/contest.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace throttlewatch {
namespace {

// The best candidate of each kind that has one, with the smallest misfit first.
std::vector<Contender> RankBestOfEachKind(const std::vector<Timeline>& timelines) {
  std::vector<Contender> ranked;
  for (const auto search : {FitTokenBucket, FitConcurrency, FitFixedWindow, FitSlidingWindow}) {
    Contender best;
    for (const Timeline& timeline : timelines) {
      const Candidate found = search(timeline);
      if (found.misfit < best.candidate.misfit) best = {found, &timeline};
    }
    if (best.timeline != nullptr) ranked.push_back(best);
  }
  std::ranges::stable_sort(ranked, {}, [](const Contender& one) { return one.candidate.misfit; });
  return ranked;
}

// The misfit that the same limit or rate gets when the outcomes are shuffled.
double MisfitByChance(const Timeline& timeline, const Candidate& candidate) {
  const Timeline shuffled = Shuffled(timeline);
  const auto limit = static_cast<size_t>(candidate.limit);
  switch (candidate.kind) {
    case LimiterKind::kFixedWindow:
      // A fixed window keeps its length on the shuffled outcomes, while the other kinds are
      // refitted to them. That would make it look better than chance too easily, so a sliding
      // window of the same limit is fitted too.
      return std::min(FixedWindowMisfit(shuffled, candidate),
                      SlidingWindowOf(shuffled, limit).misfit);
    case LimiterKind::kSlidingWindow:
      return SlidingWindowOf(shuffled, limit).misfit;
    case LimiterKind::kConcurrency:
      return ConcurrencyOf(shuffled, limit).misfit;
    default:
      assert(candidate.kind == LimiterKind::kTokenBucket);
      return TokenBucketOf(shuffled, candidate.Rate()).misfit;
  }
}

// How many times better the contender fits the real outcomes than shuffled ones. A small misfit
// alone proves little: in dense traffic every refusal is near some admission, so many limiters fit
// closely. Those fit the shuffled outcomes just as well, and so get about 1 here.
double GainOverChance(const Contender& one) {
  // In seconds. It avoids a division by zero, and is well below a log's millisecond.
  constexpr double kSmallestMisfit = 1e-4;
  return MisfitByChance(*one.timeline, one.candidate) /
         std::max(one.candidate.misfit, kSmallestMisfit);
}

// The gain over chance that a candidate must exceed to be the favourite.
double GainNeededByFavourite(const Candidate& candidate, bool has_smallest_misfit) {
  // A log's times are seldom wrong by more seconds than this, unless its requests are very slow.
  constexpr double kLargestJitter = 2.5;
  // A misfit that jitter cannot explain suggests a wrong limiter, so it needs the most evidence.
  constexpr double kGainIfBeyondJitter = 15;
  // The usual case, in which the closest fit is also the true limiter.
  constexpr double kGainIfRankedFirst = 2.5;
  // Another kind fitted more closely and was still put down to chance, which is cause for doubt.
  constexpr double kGainIfRankedLower = 6;
  if (candidate.misfit > kLargestJitter) return kGainIfBeyondJitter;
  return has_smallest_misfit ? kGainIfRankedFirst : kGainIfRankedLower;
}

// The gain over chance that a rival must exceed to be a finalist. It is a fraction of the
// favourite's, within bounds, so a weak favourite is challenged by weaker rivals than a strong one.
// Lower values here give more ties.
double GainNeededByRival(double favourites_gain) {
  constexpr double kTimesLessThanFavourite = 5;
  constexpr double kLeastNeeded = 1.5;
  constexpr double kMostNeeded = 2.5;
  return std::clamp(favourites_gain / kTimesLessThanFavourite, kLeastNeeded, kMostNeeded);
}

// The range of the values without their outliers, or kUnknown if there are too few to tell.
double CentralRange(const std::vector<double>& values) {
  // The middle 70%. With five values, that just leaves out the least and the greatest.
  constexpr size_t kFewestValues = 5;
  constexpr double kLowQuantile = 0.15;
  constexpr double kHighQuantile = 0.85;
  if (values.size() < kFewestValues) return kUnknown;
  return Quantile(values, kHighQuantile) - Quantile(values, kLowQuantile);
}

// How badly the contender predicts the provider's Retry-After, in seconds. It measures how much the
// error varies, and not its size, so a provider that always rounds up or adds a margin still gets a
// small result. kUnknown if Retry-After is missing or about constant, since it then shows nothing.
double RetryAfterScatter(const Contender& contender) {
  // In seconds. Rounding alone could make a constant wait vary by a second either way.
  constexpr double kRangeOfConstantWait = 2;
  const Candidate& candidate = contender.candidate;
  const Timeline& timeline = *contender.timeline;
  const bool is_window =
      candidate.kind == LimiterKind::kFixedWindow || candidate.kind == LimiterKind::kSlidingWindow;
  std::vector<double> waits, errors, boundary_errors;
  for (const SampledRefusal& refusal : timeline.sampled_refusals) {
    if (!std::isfinite(refusal.retry_after)) continue;
    waits.push_back(refusal.retry_after);
    const double retry_at = refusal.at + refusal.retry_after;
    const auto limit = static_cast<size_t>(candidate.limit);
    if (Known(candidate.boundary)) {
      // A fixed window tells the caller to come back at one of its boundaries.
      boundary_errors.push_back(std::remainder(retry_at - candidate.boundary, candidate.window));
    }
    if (!is_window) {
      // A bucket never asks for a longer wait than one token takes. A limit on concurrency may ask
      // for any wait, so no Retry-After counts against it.
      const bool has_rate = Known(candidate.Rate());
      errors.push_back(has_rate ? std::max(0.0, refusal.retry_after - 1 / candidate.Rate()) : 0);
    } else if (refusal.admitted_before >= limit) {
      // A full window reopens a constant time after the oldest admission that it holds.
      errors.push_back(retry_at - timeline.admitted[refusal.admitted_before - limit]);
    }
  }
  // A fixed window gets the better of its two predictions. fmin ignores one that is kUnknown.
  return CentralRange(waits) > kRangeOfConstantWait
             ? std::fmin(CentralRange(errors), CentralRange(boundary_errors))
             : kUnknown;
}

// Whether `ours` fits no worse than `theirs`, and predicts Retry-After where `theirs` does not.
bool RetryAfterFavours(const Contender& ours, const Contender& theirs) {
  // All in seconds. Retry-After is in whole seconds, so the true limiter's error varies by up to
  // one, plus jitter. The rival's must vary by twice that much.
  constexpr double kScatterOfRightLimiter = 1.5;
  constexpr double kScatterOfWrongLimiter = 3;
  constexpr double kNegligibleMisfit = 0.01;
  return ours.candidate.misfit <= theirs.candidate.misfit + kNegligibleMisfit &&
         RetryAfterScatter(ours) < kScatterOfRightLimiter &&
         RetryAfterScatter(theirs) > kScatterOfWrongLimiter;
}

// Whether admissions are spaced too evenly for a sliding window. A sliding window with a limit of N
// would leave them scattered by about sqrt(N) requests around an even pace, and a bucket leaves
// much less.
bool PaceIsTooEvenForSliding(const Candidate& bucket, const Candidate& sliding) {
  constexpr double kTimesLessScatter = 3;
  // The bucket must still fit better, though by less than FitsClearlyBetter asks.
  constexpr double kTimesBetterFit = 1.2;
  const double scatter_in_requests = bucket.misfit * bucket.Rate();
  return scatter_in_requests < std::sqrt(sliding.limit) / kTimesLessScatter &&
         bucket.misfit * kTimesBetterFit <= sliding.misfit;
}

// Whether the sliding window fits only because it covers several of the fixed windows. For example,
// 120 in any two minutes can imitate 60 in each minute, where 60 in any minute cannot.
bool SlidingOnlyFitsAsMultiple(const Contender& fixed, const Candidate& sliding) {
  // Twice the limit, less a little because both limits are estimates.
  constexpr double kSmallestMultiple = 1.9;
  // A sliding window with the fixed one's own limit must fit this much worse, beyond some jitter.
  constexpr double kTimesWorseFit = 2;
  constexpr double kJitterSeconds = 0.02;
  const Candidate& ours = fixed.candidate;
  return ours.misfit <= sliding.misfit && sliding.limit > ours.limit * kSmallestMultiple &&
         SlidingWindowOf(*fixed.timeline, static_cast<size_t>(ours.limit)).misfit >
             ours.misfit * kTimesWorseFit + kJitterSeconds;
}

// Under overload, a sliding window repeats whatever pattern its first window had, since each place
// is freed one window after it was taken. So it can imitate the other kinds, and often ties with
// them. `one` wins such a tie if its kind must give the pattern that the log has, which for a
// sliding window would be a coincidence.
bool ExplainsPatternBetterThanSliding(const Contender& one, const Candidate& sliding) {
  assert(sliding.kind == LimiterKind::kSlidingWindow);
  switch (one.candidate.kind) {
    case LimiterKind::kTokenBucket:
      return PaceIsTooEvenForSliding(one.candidate, sliding);
    case LimiterKind::kFixedWindow:
      return one.candidate.on_the_clock || SlidingOnlyFitsAsMultiple(one, sliding);
    default:
      return false;
  }
}

// The difference between two misfits, in seconds, that could be luck. A misfit understates the
// error in a log's times, since an error shows only where it changes the order of events. So even
// two very small misfits must differ by more than this.
double InsignificantMisfit(const Candidate& candidate, double resolution) {
  // The sum of a few milliseconds, a part of the log's resolution, and a small part of the window.
  // The last is capped, or it would hide real differences between windows of an hour.
  constexpr double kLeastSeconds = 0.003;
  constexpr double kShareOfResolution = 0.25;
  constexpr double kPartsOfWindow = 500;
  constexpr double kMostSecondsForWindow = 0.25;
  const double for_window = Known(candidate.window)
                                ? std::min(candidate.window / kPartsOfWindow, kMostSecondsForWindow)
                                : 0;
  return kLeastSeconds + resolution * kShareOfResolution + for_window;
}

// Whether the misfit of `ours` is so much smaller that it settles the matter.
bool FitsClearlyBetter(const Candidate& ours, const Candidate& theirs, double resolution) {
  constexpr double kTimesBetter = 2;
  // Jitter counts twice against a fixed window, as it also blurs where each window begins. A
  // sliding window has no boundaries to estimate, so it must win by more.
  constexpr double kTimesBetterForSlidingOverFixed = 3;
  const bool sliding_over_fixed =
      ours.kind == LimiterKind::kSlidingWindow && theirs.kind == LimiterKind::kFixedWindow;
  const double times = sliding_over_fixed ? kTimesBetterForSlidingOverFixed : kTimesBetter;
  return theirs.misfit > ours.misfit * times + InsignificantMisfit(ours, resolution);
}

// Whether the log gives a reason to prefer `one` to `rival`. Often neither beats the other.
bool Beats(const Contender& one, const Contender& rival) {
  const Candidate& ours = one.candidate;
  const Candidate& theirs = rival.candidate;
  const double resolution = one.timeline->resolution;
  if (FitsClearlyBetter(ours, theirs, resolution)) return true;
  if (FitsClearlyBetter(theirs, ours, resolution)) return false;
  if (theirs.kind == LimiterKind::kSlidingWindow && ExplainsPatternBetterThanSliding(one, theirs))
    return true;
  return RetryAfterFavours(one, rival);
}

// The favourite, followed by the rivals that it does not rule out. Empty if there is no favourite.
std::vector<Contender> ChooseFinalists(const std::vector<Contender>& ranked) {
  for (auto favourite = ranked.begin(); favourite != ranked.end(); ++favourite) {
    const double gain = GainOverChance(*favourite);
    const bool beats_chance =
        gain > GainNeededByFavourite(favourite->candidate, favourite == ranked.begin());
    if (!beats_chance) continue;
    std::vector<Contender> finalists = {*favourite};
    for (auto rival = favourite + 1; rival != ranked.end(); ++rival) {
      if (!Beats(*favourite, *rival) && GainOverChance(*rival) > GainNeededByRival(gain))
        finalists.push_back(*rival);
    }
    return finalists;
  }
  return {};
}

}  // namespace

ContestResult HoldContest(const std::vector<Timeline>& timelines) {
  const std::vector<Contender> ranked = RankBestOfEachKind(timelines);
  const std::vector<Contender> finalists = ChooseFinalists(ranked);
  const auto winner = std::ranges::find_if(finalists, [&](const Contender& one) {
    return std::ranges::all_of(
        finalists, [&](const Contender& rival) { return &rival == &one || Beats(one, rival); });
  });
  if (winner == finalists.end()) return {.finalists = finalists};

  ContestResult result{.finalists = {*winner}};
  for (const Contender& other : ranked) {
    if (other.candidate.kind != winner->candidate.kind)
      result.runner_up.KeepBetter(other.candidate);
  }
  return result;
}

}  // namespace throttlewatch
