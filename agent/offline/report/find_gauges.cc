// Findings about caches and queues.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {

// The condition is that of the alert RateLimitCacheHitRateFell. Of the stretches that meet it, the
// one that differs most surely from the hours before it is reported.
std::optional<Finding> CacheRegression(const GaugeStudy& cache) {
  constexpr double kLeastLookUps = 100;
  constexpr double kLeastFall = 0.2;
  constexpr Duration kShortestFall = std::chrono::minutes(10);
  constexpr Duration kTimeBefore = std::chrono::hours(6);
  const std::vector<Bin>& bins = cache.series.bins();
  const Duration step = cache.series.step();
  struct {
    double deviations = 0;
    double before = kUnknown;
    double during = kUnknown;
    size_t from = 0;
    size_t to = 0;
  } worst;
  for (size_t from = 1; from < bins.size(); ++from) {
    const Bin before =
        cache.series.Sum(bins[from].start - std::max(kTimeBefore, step), bins[from].start);
    Bin during;
    for (size_t to = from; to < bins.size() && before.all >= kLeastLookUps; ++to) {
      during.Add(bins[to]);
      const bool is_long_enough =
          to + 1 == bins.size() || bins[to + 1].start - bins[from].start >= kShortestFall;
      const double fall = before.some / before.all - during.some / during.all;
      if (!is_long_enough || during.all < kLeastLookUps || fall <= kLeastFall) continue;
      const double pooled = (before.some + during.some) / (before.all + during.all);
      const double deviations =
          fall / std::sqrt(pooled * (1 - pooled) * (1 / before.all + 1 / during.all));
      if (deviations > worst.deviations)
        worst = {deviations, before.some / before.all, during.some / during.all, from, to};
    }
  }
  if (!Known(worst.before)) return std::nullopt;
  const double misses = Quotient(1 - worst.during, 1 - worst.before);

  Finding finding{.began = bins[worst.from].start};
  finding.headline =
      Say("its hit ratio fell from {} to {}", Percent(worst.before), Percent(worst.during));
  finding.evidence = Say("It began at about {}", Moment(finding.began));
  if (worst.to + 2 < bins.size()) {
    finding.evidence +=
        Say(" and lasted {}", Span(Seconds(bins[worst.to + 1].start - finding.began)));
  }
  finding.evidence += Known(misses) ? Say(". A look-up was {:.1f} times as likely to miss.", misses)
                                    : ". Nothing had missed before.";
  finding.advice =
      "Look for a deploy, a flush or a change of key or TTL at that time: misses become API calls.";
  finding.figures = {{"hit_ratio_before", worst.before}, {"hit_ratio_after", worst.during}};
  return finding;
}

std::optional<Finding> BacklogGrowth(const GaugeStudy& queue) {
  const std::vector<Bin>& bins = queue.series.bins();
  const auto depth = [&bins](size_t i) { return bins[i].some / bins[i].all; };
  size_t top = 0;
  for (size_t i = 0; i < bins.size(); ++i) top = bins[i].peak > bins[top].peak ? i : top;
  const double peak = bins[top].peak;
  double least = peak;
  for (size_t i = 0; i < top; ++i) least = std::min(least, depth(i));
  size_t from = top;
  while (from > 0 && depth(from) > least + 0.05 * (peak - least)) --from;
  // A long climb began before it had made a twentieth of its height.
  while (from > 0 && depth(from) > std::max(depth(from - 1), 1.5 * least + 10)) --from;
  if (top < from + 3 || peak < 2 * depth(from) + 50) return std::nullopt;

  // A queue that fills and empties all the time is doing its job.
  size_t drained = top;
  while (drained < bins.size() && depth(drained) > depth(from) + 0.2 * (peak - least)) ++drained;
  for (size_t i = 0; i < bins.size(); ++i) {
    if ((i < from || i > drained) && bins[i].peak > 0.6 * peak) return std::nullopt;
  }

  Finding finding{.began = bins[from].start};
  const double seconds = Seconds(bins[top].start - finding.began);
  finding.headline =
      Say("its backlog grew from {} to {}", Amount(std::round(depth(from))), Amount(peak));
  finding.evidence = Say("It began at about {} and grew by {} for {}. It ended at {}.",
                         Moment(finding.began), Pace((peak - depth(from)) / seconds), Span(seconds),
                         Amount(std::round(depth(bins.size() - 1))));
  finding.advice =
      "Pause or shed the work that can wait. If the workers are being refused, more of them will "
      "not help.";
  finding.figures = {
      {"depth_before", depth(from)}, {"depth_peak", peak}, {"depth_last", depth(bins.size() - 1)}};
  return finding;
}

}  // namespace throttlewatch
