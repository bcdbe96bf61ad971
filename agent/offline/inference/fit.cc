#include "offline/inference/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "offline/inference/contest.h"
#include "offline/inference/queueing.h"
#include "offline/inference/replay.h"

namespace throttlewatch {
namespace {

constexpr size_t kFewestRefusals = 5;
constexpr size_t kFewestRuns = 3;
constexpr size_t kFewestAdmissions = 20;
constexpr double kSafeShare = 0.9;

LimiterFit NoFit(std::string why) { return {.evidence = std::move(why)}; }

std::string InWords(LimiterKind kind) {
  if (kind == LimiterKind::kConcurrency) return "limit on concurrency";
  std::string words(LimiterName(kind));
  std::ranges::replace(words, '_', ' ');
  return words;
}

// The stretch that ends soon after the last refusal: the latest limit is the one that matters.
std::span<const TimedAttempt> LatestStretch(std::span<const TimedAttempt> attempts) {
  if (attempts.size() <= kMaxFitAttempts) return attempts;
  const auto last =
      std::ranges::find(attempts.rbegin(), attempts.rend(), true, &TimedAttempt::refused);
  const size_t end =
      std::clamp(attempts.rend() - last + kMaxFitAttempts / 50, kMaxFitAttempts, attempts.size());
  return attempts.first(end).last(kMaxFitAttempts);
}

// A bucket's rate, over the shortest usual window in which that is at least a few requests.
LimiterFit BucketFit(LimiterKind kind, double rate, double burst) {
  const double window = rate >= 5 ? 1 : rate * 60 >= 5 ? 60 : 3600;
  return {kind, std::round(rate * window * 10) / 10, window, std::round(burst), rate * kSafeShare};
}

LimiterFit LeakyFit(const QueueFit& queue) {
  LimiterFit fit =
      BucketFit(LimiterKind::kLeakyBucket, queue.rate, 1 + queue.longest_delay * queue.rate);
  fit.evidence = fmt::format(
      "Latency follows the length of a queue that drains {:g} requests in {}, with waits of up to "
      "{}.",
      fit.limit, FormatSpan(fit.window_seconds), FormatSpan(queue.longest_delay));
  return fit;
}

// A leaky bucket refuses exactly what a token bucket does. Only latency tells them apart.
std::optional<LimiterFit> UnlessTokenBucket(const Timeline& timeline, const Candidate& bucket) {
  const std::string tie =
      "Requests are admitted at an even pace, which a token bucket and a leaky bucket both explain";
  const double sure_burst = bucket.burst - 2 * bucket.misfit * bucket.Rate();
  if (timeline.durations.empty()) {
    if (sure_burst >= 2) return std::nullopt;
    return NoFit(tie + "; log each request's duration to tell them apart.");
  }
  // A queue would have delayed the end of a burst by the whole of it.
  const double slow = Quantile(timeline.durations, 0.99) * bucket.Rate();
  const double quick = std::ranges::min(timeline.durations) * bucket.Rate();
  if (slow < 1 || sure_burst > 4 + 2 * (slow - quick)) return std::nullopt;
  const QueueFit queue = QueueOf(timeline, bucket.Rate());
  const double least_slope = queue.slope - 4 * queue.slope_error;
  if (least_slope > (quick > 3 ? 0.15 : 0.4) && queue.slope < 1.5) return LeakyFit(queue);
  if (least_slope < 0 && queue.slope + 3 * queue.slope_error < 0.6 && sure_burst >= 2 && quick < 20)
    return std::nullopt;
  return NoFit(tie + ".");
}

// The usual window that the estimate cannot be told from, if there is one.
double RoundedWindow(const Candidate& candidate) {
  const double doubt =
      std::min(candidate.misfit + candidate.window / candidate.limit + 0.01, candidate.window / 20);
  for (const double usual : kUsualWindows) {
    if (std::abs(usual - candidate.window) <= doubt) return usual;
  }
  return std::round(candidate.window * 10) / 10;
}

LimiterFit Conclude(const Timeline& timeline, const Candidate& best, const Candidate& rival) {
  const double within = std::max(best.misfit, timeline.resolution);
  std::string margin = fmt::format("explains the {} refusals to within {}",
                                   FormatCount(timeline.refusals), FormatSpan(within));
  if (rival.misfit != kNoFit && rival.misfit > within) {
    margin +=
        fmt::format(", where a {} is out by {}", InWords(rival.kind), FormatSpan(rival.misfit));
  }
  if (best.kind == LimiterKind::kConcurrency) {
    if (best.limit > 1 && LooksQueued(timeline)) {
      return NoFit("Requests wait in a queue of fixed length, but it drains at no one rate.");
    }
    // Arrivals are uneven, so only about half the places can be kept busy without collisions.
    const double hold = std::max(Quantile(timeline.durations, 0.9), 0.001);
    return {.kind = best.kind,
            .limit = best.limit,
            .safe_per_second = best.limit / hold / 2,
            .evidence = fmt::format("A limit of {:g} in flight {}.", best.limit, margin)};
  }
  const Replay replay = ReplayThrough(timeline, best);
  if (!replay.holds_throughout) {
    return NoFit("No one limit holds throughout; if it changed, look at the time since then.");
  }
  LimiterFit fit;
  if (best.kind == LimiterKind::kTokenBucket) {
    if (const auto other = UnlessTokenBucket(timeline, best)) return *other;
    fit = BucketFit(best.kind, best.Rate(), best.burst);
  } else {
    const double window = RoundedWindow(best);
    fit = {best.kind, best.limit, window, kUnknown, best.limit / window * kSafeShare};
  }
  fit.evidence =
      fmt::format("A {} of {:g} in {}{} {}; a replay through it gives {}.", InWords(fit.kind),
                  fit.limit, FormatSpan(fit.window_seconds),
                  Known(fit.burst) ? fmt::format(", with bursts of {:g} or more,", fit.burst) : "",
                  margin, FormatCount(replay.refusals));
  if (fit.kind == LimiterKind::kTokenBucket && timeline.durations.empty()) {
    fit.evidence.insert(fit.evidence.size() - 1,
                        " (with no durations, a leaky bucket may look the same)");
  }
  return fit;
}

LimiterFit Decide(const std::vector<Timeline>& readings) {
  const Contest contest = HoldContest(readings);
  const std::vector<Contender>& leaders = contest.leaders;
  if (leaders.empty()) {
    return NoFit(
        "No one limiter explains the refusals: the limit may have changed, others may share it, or "
        "the times may be too coarse.");
  }
  if (leaders.size() == 1)
    return Conclude(*leaders[0].timeline, leaders[0].candidate, contest.runner_up);
  // A full queue also looks like a limit on concurrency.
  for (const Contender& tied : leaders) {
    if (tied.candidate.kind != LimiterKind::kTokenBucket) continue;
    const auto leaky = UnlessTokenBucket(*tied.timeline, tied.candidate);
    if (leaky && leaky->kind == LimiterKind::kLeakyBucket) return *leaky;
  }
  return NoFit(fmt::format("A {} and a {} explain the refusals about equally well.",
                           InWords(leaders[0].candidate.kind), InWords(leaders[1].candidate.kind)));
}

}  // namespace

LimiterFit InferLimiter(std::span<const TimedAttempt> attempts) {
  attempts = LatestStretch(attempts);
  const auto too_few = [&] {
    return NoFit(
        fmt::format("There is too little to go on: {} refused of {}.",
                    FormatCount(std::ranges::count(attempts, true, &TimedAttempt::refused)),
                    FormatCount(attempts.size())));
  };
  if (attempts.size() < kFewestAdmissions) return too_few();
  std::vector<Timeline> readings;
  readings.push_back(MakeTimeline(attempts, StampedAt::kResponse));
  if (!readings.front().durations.empty()) {
    readings.push_back(MakeTimeline(attempts, StampedAt::kRequest));
  }
  for (const Timeline& timeline : readings) {
    if (const auto queue = FindQueue(timeline)) return LeakyFit(*queue);
  }
  std::erase_if(readings, [](const Timeline& timeline) {
    return timeline.refusals < kFewestRefusals || timeline.admitted.size() < kFewestAdmissions;
  });
  if (readings.empty()) return too_few();
  if (readings.front().runs < kFewestRuns) {
    return NoFit("The limit was reached only once or twice, which is too little to go on.");
  }
  if (std::ranges::none_of(readings, RefusalsFollowLoad)) {
    return NoFit("The refusals do not depend on this caller's own traffic.");
  }
  return Decide(readings);
}

}  // namespace throttlewatch
