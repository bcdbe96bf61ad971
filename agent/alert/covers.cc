#include "alert/covers.h"

#include <algorithm>

namespace throttlewatch {
namespace {

bool AgreeOn(const Alert& a, const Alert& b, std::initializer_list<const char*> labels) {
  return std::ranges::all_of(labels,
                             [&](const char* name) { return a.Label(name) == b.Label(name); });
}

bool CreditCovers(const Alert& credit, const Alert& alert) {
  if (!AgreeOn(credit, alert, {"service", "namespace"})) return false;
  return (alert.Is(kRatioHigh) || alert.Is(kHitsWithoutTraffic)) &&
         AgreeOn(credit, alert, {"provider", "key_id"});
}

bool ProviderCovers(const Alert& provider, const Alert& alert) {
  if (!AgreeOn(provider, alert, {"provider"})) return false;
  if (alert.Is(kProviderRatioHigh)) return provider.critical() && !alert.critical();
  return alert.Is(kRatioHigh) && (provider.critical() || !alert.critical());
}

// A confirmed cut names its services and gives their ratio, so only the provider's critical alert
// is sent beside it.
bool CutCovers(const Alert& cut, const Alert& alert) {
  if (!cut.critical()) return false;
  if (alert.Is(kLimitLowered))
    return !alert.critical() && alert.labels.With("severity", "critical") == cut.labels;
  if (cut.evidence.service_count < 2 || !AgreeOn(cut, alert, {"provider"})) return false;
  if (alert.Is(kProviderRatioHigh)) return !alert.critical();
  return alert.Is(kRatioHigh) && AgreeOn(cut, alert, {"model", "key_id"});
}

}  // namespace

bool CanCover(const Alert& cover) {
  return cover.Is(kOutOfCreditAlert) || cover.Is(kProviderRatioHigh) || cover.Is(kLimitLowered);
}

bool Covers(const Alert& cover, const Alert& alert) {
  const bool tells_its_story = cover.Is(kOutOfCreditAlert)    ? CreditCovers(cover, alert)
                               : cover.Is(kProviderRatioHigh) ? ProviderCovers(cover, alert)
                                                              : CutCovers(cover, alert);
  return tells_its_story && AgreeOn(cover, alert, {"cluster", "env", "environment"});
}

}  // namespace throttlewatch
