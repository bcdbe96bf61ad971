// The steps that fit.h lists. InferLimiter, at the end, is the place to start reading.
#include "offline/inference/fit.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/bucket_kind.h"
#include "offline/inference/contest.h"
#include "offline/inference/evidence.h"
#include "offline/inference/queueing.h"
#include "offline/inference/replay.h"

namespace throttlewatch {
namespace {

// With less evidence than this and kFewestAdmissions, some limiter fits by accident. The values are
// judgements: higher ones would leave more short logs unexplained. Separate runs of refusals matter
// because a window's length shows only when the limit is reached repeatedly.
constexpr size_t kFewestRefusals = 5;
constexpr size_t kFewestRefusalRuns = 3;

// The advised pace is this share of the limiter's rate. The rest is a margin for error in the
// estimate and for jitter in the caller's own pacing.
constexpr double kSafeShareOfRate = 0.9;

LimiterFit Unidentified(std::string why) { return {.evidence = std::move(why)}; }

// Estimates are shown with one decimal, since more would claim a precision that they lack.
double RoundToTenth(double value) {
  constexpr double kTenths = 10;
  return std::round(value * kTenths) / kTenths;
}

// Cuts a long log down to kMaxFitAttempts that end soon after its last refusal. If the limit has
// changed, the latest one is the one that matters.
std::span<const TimedAttempt> LatestAttempts(std::span<const TimedAttempt> attempts) {
  // Enough to show the limiter reopening, while leaving nearly all the room for what came before.
  constexpr size_t kKeptAfterLastRefusal = 1000;
  if (attempts.size() <= kMaxFitAttempts) return attempts;
  const auto last =
      std::ranges::find(attempts.rbegin(), attempts.rend(), true, &TimedAttempt::refused);
  if (last == attempts.rend()) return attempts.last(kMaxFitAttempts);
  const size_t end =
      std::clamp(attempts.rend() - last + kKeptAfterLastRefusal, kMaxFitAttempts, attempts.size());
  return attempts.first(end).last(kMaxFitAttempts);
}

// A bucket has a rate but no window. It is stated per second, minute or hour, whichever is the
// first to give a readable number: a rate of 0.5 a second becomes 30 a minute.
double WindowToStateRateIn(double rate) {
  // From here up, rounding to a tenth changes the number by at most 1%.
  constexpr double kSmallestReadableLimit = 5;
  if (rate >= kSmallestReadableLimit) return 1;
  return rate * kSecondsPerMinute >= kSmallestReadableLimit ? kSecondsPerMinute : kSecondsPerHour;
}

// The figures for either kind of bucket, without the evidence.
LimiterFit BucketFigures(LimiterKind kind, double rate, double burst) {
  const double window = WindowToStateRateIn(rate);
  return {.kind = kind,
          .limit = RoundToTenth(rate * window),
          .window_seconds = window,
          .burst = std::round(burst),
          .safe_per_second = rate * kSafeShareOfRate};
}

// A measured window is never exact. If it is within its error of a usual length, this returns that
// length, so that 59.7 s is shown as a minute.
double RoundedWindow(const Candidate& candidate) {
  // The error is the misfit, plus the mean gap between admissions, plus a little for the rounding
  // of the log's times. It is capped at a twentieth of the window, so that a window that really is
  // 50 s is not shown as a minute.
  constexpr double kRoundingSeconds = 0.01;
  constexpr double kPartsOfWindow = 20;
  const double error =
      std::min(candidate.misfit + candidate.window / candidate.limit + kRoundingSeconds,
               candidate.window / kPartsOfWindow);
  for (const double usual : kUsualWindows) {
    if (std::abs(usual - candidate.window) <= error) return usual;
  }
  return RoundToTenth(candidate.window);
}

// The figures for a fixed or a sliding window, without the evidence.
LimiterFit WindowFigures(const Candidate& candidate) {
  const double window = RoundedWindow(candidate);
  return {.kind = candidate.kind,
          .limit = candidate.limit,
          .window_seconds = window,
          .safe_per_second = candidate.limit / window * kSafeShareOfRate};
}

LimiterFit AnswerForQueue(const QueueFit& queue) {
  // The burst is the request being served, plus those that the longest wait shows were ahead.
  LimiterFit fit =
      BucketFigures(LimiterKind::kLeakyBucket, queue.rate, 1 + queue.longest_delay * queue.rate);
  fit.evidence = QueueEvidence(fit, queue.longest_delay);
  return fit;
}

LimiterFit AnswerForConcurrency(const Contender& winner, const Candidate& runner_up) {
  const Timeline& timeline = *winner.timeline;
  const double limit = winner.candidate.limit;
  // A full queue also holds a constant number of requests. If the durations look like a queue's,
  // the number in flight is its length, and says nothing about a safe pace. With only one in
  // flight, there is no queue.
  if (limit > 1 && LooksQueued(timeline)) {
    return Unidentified("Requests wait in a queue of fixed length, but it drains at no one rate.");
  }
  // N places that are each held for T seconds serve N / T requests a second. To be safe, T is the
  // duration of a slow request, and only half the places are counted, because requests arrive
  // unevenly. Both are judgements. The floor on T is for logs whose durations are all 0.
  constexpr double kSlowRequestQuantile = 0.9;
  constexpr double kSafeShareOfPlaces = 0.5;
  constexpr double kShortestHoldSeconds = 0.001;
  const double hold_seconds =
      std::max(Quantile(timeline.durations, kSlowRequestQuantile), kShortestHoldSeconds);
  return {.kind = LimiterKind::kConcurrency,
          .limit = limit,
          .safe_per_second = limit / hold_seconds * kSafeShareOfPlaces,
          .evidence = ConcurrencyEvidence(winner, runner_up)};
}

// For a winner that is a window or a token bucket.
LimiterFit AnswerForRateLimit(const Contender& winner, const Candidate& runner_up) {
  const Timeline& timeline = *winner.timeline;
  const Candidate& best = winner.candidate;
  const Replay replay = ReplayThrough(timeline, best);
  if (!replay.holds_throughout) {
    return Unidentified(
        "No one limit holds throughout; if it changed, look at the time since then.");
  }
  const bool is_bucket = best.kind == LimiterKind::kTokenBucket;
  if (is_bucket) {
    // The contest goes by refusals alone, so its token bucket may really be a leaky one.
    const BucketVerdict verdict = ClassifyBucket(timeline, best);
    if (verdict.kind == BucketKind::kLeaky) return AnswerForQueue(verdict.queue);
    if (verdict.kind == BucketKind::kCannotTell)
      return Unidentified(EitherBucketEvidence(timeline));
  }
  LimiterFit fit =
      is_bucket ? BucketFigures(best.kind, best.Rate(), best.burst) : WindowFigures(best);
  fit.evidence = RateLimitEvidence(fit, winner, runner_up, replay.refusals);
  return fit;
}

// A tie has no answer, with one exception. A leaky bucket whose queue is full looks like both a
// token bucket and a limit on concurrency, so a tied bucket is checked for a queue.
LimiterFit AnswerForTie(const std::vector<Contender>& finalists) {
  assert(finalists.size() > 1);
  for (const Contender& tied : finalists) {
    if (tied.candidate.kind != LimiterKind::kTokenBucket) continue;
    const BucketVerdict verdict = ClassifyBucket(*tied.timeline, tied.candidate);
    if (verdict.kind == BucketKind::kLeaky) return AnswerForQueue(verdict.queue);
  }
  return Unidentified(TieEvidence(finalists[0].candidate.kind, finalists[1].candidate.kind));
}

LimiterFit AnswerForContest(const ContestResult& result) {
  if (result.finalists.empty()) {
    return Unidentified(
        "No one limiter explains the refusals: the limit may have changed, others may share it, or "
        "the times may be too coarse.");
  }
  if (result.finalists.size() > 1) return AnswerForTie(result.finalists);
  const Contender& winner = result.finalists.front();
  return winner.candidate.kind == LimiterKind::kConcurrency
             ? AnswerForConcurrency(winner, result.runner_up)
             : AnswerForRateLimit(winner, result.runner_up);
}

// One timeline for each thing that the lines' times may mean. Without durations the two would be
// the same, so there is only one.
std::vector<Timeline> PossibleTimelines(std::span<const TimedAttempt> attempts) {
  std::vector<Timeline> timelines;
  timelines.push_back(MakeTimeline(attempts, StampedAt::kResponse));
  if (!timelines.front().durations.empty()) {
    timelines.push_back(MakeTimeline(attempts, StampedAt::kRequest));
  }
  return timelines;
}

}  // namespace

LimiterFit InferLimiter(std::span<const TimedAttempt> attempts) {
  attempts = LatestAttempts(attempts);
  if (attempts.size() < kFewestAdmissions) return Unidentified(TooFewAttemptsEvidence(attempts));
  std::vector<Timeline> timelines = PossibleTimelines(attempts);

  // A queue shows in the durations even if nothing was refused, so it is looked for first.
  for (const Timeline& timeline : timelines) {
    if (const auto queue = FindQueue(timeline)) return AnswerForQueue(*queue);
  }

  // The other kinds show only in their refusals.
  std::erase_if(timelines, [](const Timeline& timeline) {
    return timeline.refusals < kFewestRefusals || timeline.admitted.size() < kFewestAdmissions;
  });
  if (timelines.empty()) return Unidentified(TooFewAttemptsEvidence(attempts));
  // The timelines differ only a little in their order, so the runs of any one will do.
  if (timelines.front().refusal_runs < kFewestRefusalRuns) {
    return Unidentified("The limit was reached only once or twice, which is too little to go on.");
  }
  if (std::ranges::none_of(timelines, RefusalsFollowLoad)) {
    return Unidentified("The refusals do not depend on this caller's own traffic.");
  }
  return AnswerForContest(HoldContest(timelines));
}

}  // namespace throttlewatch
