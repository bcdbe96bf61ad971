#include "offline/inference/candidate.h"

#include <algorithm>
#include <functional>

namespace throttlewatch {

Misfit::Misfit(const Timeline& timeline)
    : forgiven_(std::min(timeline.arrivals.size() / 100, timeline.refusals / 15)) {}

void Misfit::Keep(double seconds) {
  worst_[0] = seconds;
  if (worst_[0] > worst_[1]) std::swap(worst_[0], worst_[1]);
  if (worst_[1] > worst_[2]) std::swap(worst_[1], worst_[2]);
}

double Misfit::Finish() {
  if (lone_.size() > forgiven_) {
    const auto counted = lone_.begin() + static_cast<ptrdiff_t>(forgiven_);
    std::nth_element(lone_.begin(), counted, lone_.end(), std::greater());
    std::for_each(counted, lone_.end(), [this](double seconds) { Add(seconds); });
  }
  return (worst_[0] + worst_[1] + worst_[2]) / 3;
}

double MisfitOfOpenings(const Timeline& timeline, const std::vector<double>& opens, size_t first,
                        double shift) {
  const std::vector<double>& admitted = timeline.admitted;
  Misfit misfit(timeline);
  for (size_t i = first; i + 1 < admitted.size(); ++i) {
    misfit.Add(opens[i] + shift - admitted[i + 1]);
  }
  // Jitter may log a refusal ahead of the admissions that caused it. Of the closed spells, the
  // nearest is the first whose middle is after it, or the one before that.
  size_t spell = first;
  for (const Refusal& refusal : timeline.sampled) {
    if (refusal.admitted_before <= first) continue;
    const auto distance = [&](size_t i) {
      return std::max(admitted[i] - refusal.at, refusal.at - opens[i] - shift);
    };
    while (spell + 1 < admitted.size() && admitted[spell] + opens[spell] + shift < 2 * refusal.at) {
      ++spell;
    }
    misfit.Add(refusal, std::min(distance(spell), distance(spell > first ? spell - 1 : spell)));
  }
  return misfit.Finish();
}

std::pair<double, double> BestShift(const Timeline& timeline, const std::vector<double>& opens,
                                    size_t first) {
  double widest = kNoFit;  // the largest shift that no admission contradicts
  for (size_t i = first; i + 1 < opens.size(); ++i) {
    widest = std::min(widest, timeline.admitted[i + 1] - opens[i]);
  }
  if (widest == kNoFit) return {0, kNoFit};
  const double one_sided = MisfitOfOpenings(timeline, opens, first, widest);
  const double shared = MisfitOfOpenings(timeline, opens, first, widest + one_sided * 0.6);
  if (one_sided <= shared) return {widest, one_sided};
  return {widest + one_sided * 0.6, shared};
}

}  // namespace throttlewatch
