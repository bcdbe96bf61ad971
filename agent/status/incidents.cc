#include "status/incidents.h"

#include <algorithm>
#include <map>

#include "alert/wording.h"
#include "event/event.h"

namespace throttlewatch {
namespace {

std::string TitleOf(std::string_view provider, std::string_view name_space,
                    std::string_view service) {
  if (!provider.empty()) return std::string(provider);
  return std::string(name_space) + (name_space.empty() ? "" : "/") + std::string(service);
}

std::string TitleOf(const Alert& alert) {
  if (alert.Is(kInputStuck)) return "throttlewatch";
  return TitleOf(alert.Label("provider"), alert.Label("namespace"), alert.Label("service"));
}

// Of a warning and its critical alert, the critical one is shown, unless only the warning fires.
bool GivesWay(const Alert& alert, const Alerts& alerts) {
  AlertLabels::Map labels = alert.labels.map();
  labels["severity"] = alert.critical() ? "warning" : "critical";
  const auto other = alerts.find(AlertLabels(labels));
  if (other == alerts.end()) return false;
  const Alert& twin = other->second;
  return twin.firing() == alert.firing() ? twin.critical() : twin.firing();
}

int RankAsCause(const Alert* alert) {
  if (alert->Is(kOutOfCreditAlert) || alert->Is(kLimitLowered)) return 0;
  return alert->Is(kProviderRatioHigh) ? 1 : 2;
}

void KeepEarlier(Time& kept, Time time) {
  if (time != kNoTime && (kept == kNoTime || time < kept)) kept = time;
}

}  // namespace

std::vector<Incident> IncidentsOf(const Alerts& alerts, const Snapshot& snapshot) {
  std::vector<Incident> incidents;
  std::map<std::string, size_t> by_title;
  for (const Alert* alert : WorstFirst(alerts)) {
    const auto [place, is_new] = by_title.try_emplace(TitleOf(*alert), incidents.size());
    if (is_new) incidents.push_back({.title = place->first, .severity = "warning"});
    Incident& incident = incidents[place->second];
    if (alert->critical()) incident.severity = "critical";
    if (alert->firing()) KeepEarlier(incident.fired_at, alert->fired_at);
    if (!GivesWay(*alert, alerts)) incident.alerts.push_back(alert);
  }
  for (Incident& incident : incidents) std::ranges::stable_sort(incident.alerts, {}, RankAsCause);

  for (const Caller& caller : snapshot.callers) {
    if (caller.alerting.Sum(snapshot.taken_at).some == 0) continue;
    for (const std::string_view provider :
         {LabelValue(caller.labels, kProviderLabel), std::string_view()}) {
      const auto place = by_title.find(
          TitleOf(provider, LabelValue(caller.labels, kNamespaceLabel), caller.service));
      if (place == by_title.end()) continue;
      Incident& incident = incidents[place->second];
      KeepEarlier(incident.first_refusal, caller.refusals_began_at);
      incident.last_refusal = std::max(incident.last_refusal, caller.last_refusal_at);
    }
  }
  return incidents;
}

}  // namespace throttlewatch
