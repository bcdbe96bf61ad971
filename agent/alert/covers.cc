#include "alert/covers.h"

#include <algorithm>
#include <cassert>

namespace throttlewatch {
namespace {

bool AgreeOn(const Alert& a, const Alert& b, std::initializer_list<const char*> labels) {
  return std::ranges::all_of(labels,
                             [&](const char* name) { return a.Label(name) == b.Label(name); });
}

// Being out of credit explains the refusals of the same service, provider and key.
bool CreditCovers(const Alert& credit, const Alert& alert) {
  if (!AgreeOn(credit, alert, {"service", "namespace"})) return false;
  return (alert.Is(kRatioHigh) || alert.Is(kHitsWithoutTraffic)) &&
         AgreeOn(credit, alert, {"provider", "key_id"});
}

// A provider's alert covers its callers' ratio alerts of the same or a lower severity. The critical
// one also covers the provider's own warning.
bool ProviderCovers(const Alert& provider, const Alert& alert) {
  if (!AgreeOn(provider, alert, {"provider"})) return false;
  if (alert.Is(kProviderRatioHigh)) return provider.critical() && !alert.critical();
  return alert.Is(kRatioHigh) && (provider.critical() || !alert.critical());
}

// A critical cut, which refusals have confirmed, covers its own warning. If it affects several
// services, its message lists them and gives their counts. It then also covers the provider's
// warning and the ratio alerts for the same model and key, but not the provider's critical alert.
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
  assert(CanCover(cover));
  const bool explains_it = cover.Is(kOutOfCreditAlert)    ? CreditCovers(cover, alert)
                           : cover.Is(kProviderRatioHigh) ? ProviderCovers(cover, alert)
                                                          : CutCovers(cover, alert);
  return explains_it && AgreeOn(cover, alert, {"cluster", "env", "environment"});
}

}  // namespace throttlewatch
