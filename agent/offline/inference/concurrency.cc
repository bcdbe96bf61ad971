// A limit of N in flight is closed until the Nth latest response ends.
#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

#include "offline/inference/candidate.h"

namespace throttlewatch {
namespace {

using EndQueue = std::priority_queue<double, std::vector<double>, std::greater<>>;

std::vector<double> InFlightAtRefusals(const Timeline& timeline) {
  EndQueue ends;
  std::vector<double> counts;
  size_t next = 0;
  for (const Refusal& refusal : timeline.sampled) {
    for (; next < refusal.admitted_before; ++next) {
      if (const double end = timeline.admitted[next] + timeline.durations[next]; end > refusal.at) {
        ends.push(end);
      }
    }
    while (!ends.empty() && ends.top() <= refusal.at) ends.pop();
    counts.push_back(static_cast<double>(ends.size()));
  }
  return counts;
}

}  // namespace

Candidate ConcurrencyOf(const Timeline& timeline, size_t limit) {
  EndQueue latest;
  std::vector<double> opens(timeline.admitted.size());
  for (size_t i = 0; i < opens.size(); ++i) {
    latest.push(timeline.admitted[i] + timeline.durations[i]);
    if (latest.size() > limit) latest.pop();
    opens[i] = latest.top();
  }
  // Requests from before the log may hold places at first.
  const double clear = timeline.admitted.front() + std::ranges::max(timeline.durations);
  const size_t first =
      std::max(limit - 1, std::min(timeline.AdmittedBefore(clear), opens.size() / 4));
  // The provider holds a place for less than the caller waits, by the time on the network.
  const auto [shift, shifted] = BestShift(timeline, opens, first);
  const bool plausible = shift < 0 && -shift < Quantile(timeline.durations, 0.5) / 2;
  const double plain = MisfitOfOpenings(timeline, opens, first, 0);
  return {.kind = LimiterKind::kConcurrency,
          .limit = static_cast<double>(limit),
          .misfit = plausible ? std::min(plain, shifted) : plain};
}

Candidate FitConcurrency(const Timeline& timeline) {
  Candidate best;
  if (timeline.durations.empty()) return best;
  const std::vector<double> counts = InFlightAtRefusals(timeline);
  const auto part = static_cast<ptrdiff_t>(1 + counts.size() / 8);
  const double early = Quantile({counts.begin(), counts.begin() + part}, 0.6);
  const double late = Quantile({counts.end() - part, counts.end()}, 0.6);
  if (std::abs(early - late) > 1 + early / 10) return best;  // the limit changed
  const auto usual = static_cast<size_t>(Quantile(counts, 0.5));
  if (usual == 0 || usual > timeline.admitted.size() / 4) return best;
  best = ConcurrencyOf(timeline, usual);
  best.KeepBetter(ConcurrencyOf(timeline, usual + 1));
  return best;
}

}  // namespace throttlewatch
