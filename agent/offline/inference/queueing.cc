#include "offline/inference/queueing.h"

#include <algorithm>
#include <cmath>

#include "offline/inference/limiter.h"

namespace throttlewatch {
namespace {

// Whether nearly every refusal met a queue that was close to its longest.
bool RefusesWhenFull(const Timeline& timeline, const QueueFit& queue) {
  if (timeline.sampled.empty()) return true;
  std::vector<double> waits;
  for (const Refusal& refusal : timeline.sampled) {
    waits.push_back(timeline.durations[std::max<size_t>(refusal.admitted_before, 1) - 1]);
  }
  return Quantile(timeline.durations, 0.98) - Quantile(std::move(waits), 0.15) <
         (queue.longest_delay - queue.shortest_delay) / 4 + 1 / queue.rate;
}

// The pace of responses over the spells in which every request took longer than `slow`.
std::optional<double> BusyRate(const Timeline& timeline, double slow) {
  const std::vector<double>& durations = timeline.durations;
  const auto end_of = [&](size_t i) { return timeline.admitted[i] + durations[i]; };
  double responses = 0, seconds = 0;
  for (size_t first = 0, last = 0; first < durations.size(); first = ++last) {
    while (last + 1 < durations.size() && durations[last + 1] > slow) ++last;
    // Long spells weigh most, as their ends' jitter matters least.
    const auto count = static_cast<double>(last - first);
    responses += count * count;
    seconds += count * (end_of(last) - end_of(first));
  }
  if (responses < 50 || seconds <= 0) return std::nullopt;
  return responses / seconds;
}

// `work` is how long a request takes with no queue.
QueueFit ReplayQueue(const Timeline& timeline, double rate, double work) {
  const std::vector<double>& durations = timeline.durations;
  constexpr int64_t kPerWindow = 1000;  // for a window that is exact in microseconds
  LeakyBucket queue(kPerWindow, std::max(Duration(1), FromSeconds(kPerWindow / rate)), INT32_MAX);
  const auto admit = [&](size_t i) {
    return Seconds(queue.Admit(timeline.origin + FromSeconds(timeline.admitted[i])).delay);
  };
  // The first request shows how many were already waiting.
  const double waiting = (durations.front() - work) * rate;
  for (size_t i = 1; i < kMaxFitAttempts && static_cast<double>(i) < waiting + 0.5; ++i) admit(0);

  QueueFit fit{.rate = rate};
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
  constexpr double kTiny = 1e-9;
  xx = std::max(kTiny, xx - x * x / count);
  yy = std::max(kTiny, yy - y * y / count);
  xy -= x * y / count;
  fit.explained = (2 * xy - xx) / yy;
  fit.slope = xy / xx;
  fit.slope_error = std::sqrt(std::max(0.0, yy - xy * fit.slope) / count / xx);
  return fit;
}

}  // namespace

bool LooksQueued(const Timeline& timeline) {
  const std::vector<double>& durations = timeline.durations;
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
  if (variance < 1e-6) return false;
  return steps / count < variance || (overtaken < count / 100 && variance * 10 > spacing * spacing);
}

QueueFit QueueOf(const Timeline& timeline, double rate) {
  // The quickest response either met an empty queue, or else the queue never emptied.
  const double quick = Quantile(timeline.durations, 0.01);
  const QueueFit emptied = ReplayQueue(timeline, rate, quick);
  if (quick * rate < 0.5 || emptied.explained > 0.95) return emptied;
  const QueueFit standing = ReplayQueue(timeline, rate, 0);
  return standing.explained > emptied.explained ? standing : emptied;
}

std::optional<QueueFit> FindQueue(const Timeline& timeline) {
  const std::vector<double>& durations = timeline.durations;
  if (durations.size() < 20) return std::nullopt;
  const auto overall = BusyRate(timeline, -1);
  const bool may_stand =
      overall && timeline.stamped == StampedAt::kRequest && timeline.refusals == 0;
  if (!may_stand && !LooksQueued(timeline)) return std::nullopt;
  const double quick = Quantile(durations, 0.01);
  const auto rate = BusyRate(timeline, quick + (Quantile(durations, 0.99) - quick) / 3);
  if (!rate) return std::nullopt;
  QueueFit best = QueueOf(timeline, *rate);
  // If the queue never emptied, the whole log is one spell.
  if (overall) {
    if (const QueueFit fit = QueueOf(timeline, *overall); fit.explained > best.explained)
      best = fit;
  }
  if (best.explained < 0 && !LooksQueued(timeline)) return std::nullopt;
  double step = best.rate / 50;
  for (int round = 0; round < 12 && best.explained < 0.95; ++round, step /= 2) {
    for (const double tried : {best.rate - step, best.rate + step}) {
      if (const QueueFit fit = QueueOf(timeline, tried); fit.explained > best.explained) best = fit;
    }
  }
  // Even lines with uneven durations may be a paced caller that stamps its requests, so a queue of
  // steady length counts only where it is the responses, not the lines, that come out even.
  const bool grows = (best.longest_delay - best.shortest_delay) * best.rate >= 1.5;
  const bool empties =
      best.idle_share > 0.15 && best.explained > 0.9 && best.longest_delay * best.rate >= 0.5;
  const bool stands = timeline.stamped == StampedAt::kRequest && quick * best.rate >= 0.5;
  if (best.explained < 0.75 || !(grows || empties || stands) || !RefusesWhenFull(timeline, best))
    return std::nullopt;
  return best;
}

}  // namespace throttlewatch
