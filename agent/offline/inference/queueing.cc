// The thresholds here were tuned on simulations, unless a comment derives them. Looser values find
// more leaky buckets, but take more providers whose latency merely varies for one.
#include "offline/inference/queueing.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "offline/inference/limiter.h"

namespace throttlewatch {
namespace {

// A queue that explains this much of the variance is not worth improving.
constexpr double kExplainedByExcellentFit = 0.95;

// A wait counts as queueing from this many intervals, an interval being the time between two
// requests that the queue serves. Half of one rounds to one request ahead.
constexpr double kIntervalsOfShortestWait = 0.5;

// A leaky bucket refuses only when its queue is full. This checks that the admission before nearly
// every refusal took about as long as any did.
bool RefusesWhenFull(const Timeline& timeline, const QueueFit& queue) {
  // The quantile of all durations that stands for a full queue, the share of refusals that may be
  // strays, and how far from full the rest may be, as a share of the range of delays.
  constexpr double kFullQueueQuantile = 0.98;
  constexpr double kShareOfStrays = 0.15;
  constexpr double kToleratedShareOfRange = 0.25;
  if (timeline.sampled_refusals.empty()) return true;
  std::vector<double> waits;
  for (const SampledRefusal& refusal : timeline.sampled_refusals) {
    waits.push_back(timeline.durations[std::max<size_t>(refusal.admitted_before, 1) - 1]);
  }
  return Quantile(timeline.durations, kFullQueueQuantile) -
             Quantile(std::move(waits), kShareOfStrays) <
         (queue.longest_delay - queue.shortest_delay) * kToleratedShareOfRange + 1 / queue.rate;
}

// The pace of responses during the periods in which every request took longer than `slow` seconds.
// A queue is never empty in such a period, so this pace is the rate at which it drains.
std::optional<double> BusyRate(const Timeline& timeline, double slow) {
  // Periods are weighted by the square of their responses, so one of 8 is enough, or two of 5.
  constexpr double kLeastWeight = 50;
  const std::vector<double>& durations = timeline.durations;
  const auto end_of = [&](size_t i) { return timeline.admitted[i] + durations[i]; };
  double responses = 0, seconds = 0;
  for (size_t first = 0, last = 0; first < durations.size(); first = ++last) {
    while (last + 1 < durations.size() && durations[last + 1] > slow) ++last;
    // Long periods get the most weight, because the jitter at their ends matters least.
    const auto count = static_cast<double>(last - first);
    responses += count * count;
    seconds += count * (end_of(last) - end_of(first));
  }
  if (responses < kLeastWeight || seconds <= 0) return std::nullopt;
  return responses / seconds;
}

// Compares the durations with the delays of a queue. `work` is the seconds that a request takes
// when it does not have to wait.
QueueFit ReplayQueue(const Timeline& timeline, double rate, double work) {
  const std::vector<double>& durations = timeline.durations;
  LeakyBucket queue(kLimitForAnyRate, WindowForRate(rate), INT32_MAX);
  const auto admit = [&](size_t i) {
    return Seconds(queue.Admit(timeline.origin + FromSeconds(timeline.admitted[i])).delay);
  };
  // The first request's wait shows how many were already in the queue, so the model is given those.
  const double waiting = (durations.front() - work) * rate;
  for (size_t i = 1;
       i < kMaxFitAttempts && static_cast<double>(i) < waiting + kIntervalsOfShortestWait; ++i)
    admit(0);

  QueueFit fit{.rate = rate};
  // The sums for a regression of duration (y) on delay (x).
  double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (size_t i = 0; i < durations.size(); ++i) {
    const double delay = admit(i);
    fit.longest_delay = std::max(fit.longest_delay, delay);
    fit.shortest_delay = std::min(fit.shortest_delay, delay);
    fit.idle_share += delay == 0 ? 1 / static_cast<double>(durations.size()) : 0;
    x += delay;
    y += durations[i];
    xx += delay * delay;
    xy += delay * durations[i];
    yy += durations[i] * durations[i];
  }
  const auto count = static_cast<double>(durations.size());
  constexpr double kTiny = 1e-9;  // avoids a division by zero where nothing varies
  xx = std::max(kTiny, xx - x * x / count);
  yy = std::max(kTiny, yy - y * y / count);
  xy -= x * y / count;
  fit.explained = (2 * xy - xx) / yy;
  fit.slope = xy / xx;
  fit.slope_error = std::sqrt(std::max(0.0, yy - xy * fit.slope) / count / xx);
  return fit;
}

// Tries rates on each side of `best`, by steps that halve, and returns the queue that fits best.
QueueFit RefineQueueRate(const Timeline& timeline, QueueFit best) {
  // The first step is 2% of the rate. It takes many rounds because in a queue that seldom empties,
  // even a tiny error in the rate adds up over the log.
  constexpr double kFirstStepsInRate = 50;
  constexpr int kMostRounds = 12;
  double step = best.rate / kFirstStepsInRate;
  for (int round = 0; round < kMostRounds && best.explained < kExplainedByExcellentFit;
       ++round, step /= 2) {
    for (const double tried : {best.rate - step, best.rate + step}) {
      if (const QueueFit fit = QueueOf(timeline, tried); fit.explained > best.explained) best = fit;
    }
  }
  return best;
}

// Whether the log really shows this queue. `quickest` is the duration of the quickest requests.
bool IsConvincingQueue(const Timeline& timeline, const QueueFit& queue, double quickest) {
  constexpr double kLeastExplained = 0.75;
  if (queue.explained < kLeastExplained) return false;

  // A good fit is not enough, because a caller that paces itself also has evenly spaced lines. So
  // one of three things must be true as well. The first is that the queue's length changed by more
  // than one request.
  constexpr double kLeastChangeInLength = 1.5;
  const bool grows =
      (queue.longest_delay - queue.shortest_delay) * queue.rate >= kLeastChangeInLength;
  // The second is that the queue was short but often empty, and fits very well.
  constexpr double kLeastIdleShare = 0.15;
  constexpr double kLeastExplainedByShortQueue = 0.9;
  const bool empties = queue.idle_share > kLeastIdleShare &&
                       queue.explained > kLeastExplainedByShortQueue &&
                       queue.longest_delay * queue.rate >= kIntervalsOfShortestWait;
  // The third is that it was never empty, and that the lines mark requests. Then what is evenly
  // spaced is the responses and not the lines, which a caller's own pacing would not cause.
  const bool never_empties =
      timeline.stamped == StampedAt::kRequest && quickest * queue.rate >= kIntervalsOfShortestWait;
  return (grows || empties || never_empties) && RefusesWhenFull(timeline, queue);
}

}  // namespace

bool LooksQueued(const Timeline& timeline) {
  // Durations that vary by under a millisecond are constant, as far as a log can show.
  constexpr double kLeastVariance = 1e-6;
  // Order is kept if under one response in this many overtakes the one before. That means something
  // only if durations vary by about a third of the spacing, which is a tenth of its square.
  constexpr double kResponsesPerOvertaking = 100;
  constexpr double kVariancesInSquaredSpacing = 10;
  const std::vector<double>& durations = timeline.durations;
  assert(!durations.empty());
  double sum = 0, squares = 0, steps = 0, overtaken = 0;
  for (size_t i = 1; i < durations.size(); ++i) {
    const double step = durations[i] - durations[i - 1];
    sum += durations[i];
    squares += durations[i] * durations[i];
    steps += step * step;
    overtaken += timeline.admitted[i] + step < timeline.admitted[i - 1] ? 1 : 0;
  }
  const auto count = static_cast<double>(durations.size() - 1);
  const double variance = (squares - sum * sum / count) / count;
  const double spacing = (timeline.admitted.back() - timeline.admitted.front()) / count;
  if (variance < kLeastVariance) return false;
  // For independent durations, the mean squared step would be twice the variance.
  const bool changes_gradually = steps / count < variance;
  const bool keeps_order = overtaken < count / kResponsesPerOvertaking &&
                           variance * kVariancesInSquaredSpacing > spacing * spacing;
  return changes_gradually || keeps_order;
}

QueueFit QueueOf(const Timeline& timeline, double rate) {
  // The quickest requests may have found the queue empty, so that their duration was all work. Or
  // the queue may never have emptied, so that it was mostly waiting. Both are tried if both are
  // possible.
  const double quickest = Quantile(timeline.durations, kQuickestQuantile);
  const QueueFit emptied = ReplayQueue(timeline, rate, quickest);
  if (quickest * rate < kIntervalsOfShortestWait || emptied.explained > kExplainedByExcellentFit)
    return emptied;
  const QueueFit never_emptied = ReplayQueue(timeline, rate, 0);
  return never_emptied.explained > emptied.explained ? never_emptied : emptied;
}

std::optional<QueueFit> FindQueue(const Timeline& timeline) {
  // A request has probably queued if its duration is above the lowest of this many equal parts of
  // the range from the quickest to the slowest.
  constexpr double kPartsOfRange = 3;
  // Every duration is above this, so BusyRate takes the whole log as one period.
  constexpr double kBelowAnyDuration = -1;
  const std::vector<double>& durations = timeline.durations;
  if (durations.size() < kFewestAdmissions) return std::nullopt;
  const auto overall_rate = BusyRate(timeline, kBelowAnyDuration);
  // A queue that keeps a steady length may fail the quick test, so it is given a replay anyway.
  const bool may_never_empty =
      overall_rate && timeline.stamped == StampedAt::kRequest && timeline.refusals == 0;
  if (!may_never_empty && !LooksQueued(timeline)) return std::nullopt;
  const double quickest = Quantile(durations, kQuickestQuantile);
  const double slowest = Quantile(durations, kSlowestQuantile);
  const auto busy_rate = BusyRate(timeline, quickest + (slowest - quickest) / kPartsOfRange);
  if (!busy_rate) return std::nullopt;
  QueueFit best = QueueOf(timeline, *busy_rate);
  // If the queue never emptied, the pace of the whole log is the better estimate of its rate.
  if (overall_rate) {
    if (const QueueFit fit = QueueOf(timeline, *overall_rate); fit.explained > best.explained)
      best = fit;
  }
  if (best.explained < 0 && !LooksQueued(timeline)) return std::nullopt;
  best = RefineQueueRate(timeline, best);
  if (!IsConvincingQueue(timeline, best, quickest)) return std::nullopt;
  return best;
}

}  // namespace throttlewatch
