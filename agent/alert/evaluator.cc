#include "alert/evaluator.h"

#include <algorithm>
#include <set>

namespace throttlewatch {
namespace {

enum class Condition {
  kMet,
  kNear,  // not met, but close enough that it may be again in a moment
  kClear,
};

struct Finding {
  Condition condition;
  Evidence evidence;
};

using Findings = std::map<AlertLabels, Finding>;

Evidence EvidenceOf(const Caller& caller, const Share& share, Time now) {
  Evidence evidence{.requests = share.all,
                    .refused = share.some,
                    .window = caller.alerting.length(),
                    .callers_refused = share.some > 0 ? 1U : 0U,
                    .retry_after = caller.last_retry_after,
                    .early_retries = now - caller.last_early_retry_at < caller.alerting.length(),
                    .request_id = caller.last_refused_id};
  if (const Quota* quota = TightestQuota(caller, now)) {
    evidence.dimension = quota->dimension;
    evidence.limit = quota->limit;
    if (quota->IsFresh(now)) evidence.remaining = quota->remaining;
  }
  return evidence;
}

Condition JudgeRatio(const Evidence& evidence, double threshold, const AlertOptions& options) {
  const double ratio = evidence.requests > 0 ? evidence.refused / evidence.requests : 0;
  if (ratio > threshold && evidence.refused >= options.min_refusals) return Condition::kMet;
  return ratio > threshold / 2 ? Condition::kNear : Condition::kClear;
}

using Labels = AlertLabels::Map;

AlertLabels Named(Labels labels, const char* name, const char* severity) {
  labels["alertname"] = name;
  labels["severity"] = severity;
  return AlertLabels(std::move(labels));
}

// As in the shipped rules, a service is one over its APIs and versions, but not over its
// environments.
Labels ServiceLabels(const Labels& caller) {
  Labels kept;
  for (const char* name : {"service", "cluster", "namespace", "env", "environment"}) {
    if (const auto label = caller.find(name); label != caller.end()) kept.insert(*label);
  }
  return kept;
}

// A service's callers of known ratio, together.
struct ServiceSum {
  void Add(const Evidence& caller) {
    Evidence sum = caller.refused > most_refused ? caller : evidence;
    sum.requests = evidence.requests + caller.requests;
    sum.refused = evidence.refused + caller.refused;
    sum.callers_refused = evidence.callers_refused + caller.callers_refused;
    sum.early_retries = evidence.early_retries || caller.early_retries;
    sum.window = caller.window;
    evidence = std::move(sum);
    most_refused = std::max(most_refused, caller.refused);
  }

  Evidence evidence;  // with the details of the caller that was refused most
  double most_refused = 0;
  std::set<std::string> severities_met_alone;
};

Findings Examine(const Snapshot& snapshot, const Alerts& previous, const AlertOptions& options) {
  const Time now = snapshot.taken_at;
  const std::array levels = {std::pair("warning", options.warning),
                             std::pair("critical", options.critical)};
  // Most services have neither a refusal nor an alert, and cost no more than this.
  std::set<std::string_view> of_interest;
  for (const auto& [labels, alert] : previous) {
    if (const auto service = labels.find("service"); service != labels.end())
      of_interest.insert(service->second);
  }
  for (const Caller& caller : snapshot.callers) {
    if (caller.alerting.Sum(now).some > 0) of_interest.insert(caller.service);
  }

  Findings findings;
  const auto note = [&](const AlertLabels& labels, Condition condition, Evidence evidence,
                        double threshold) {
    evidence.threshold = threshold;
    // A known alert goes on with the labels that its copies share.
    const auto known = previous.find(labels);
    if (condition == Condition::kMet || known != previous.end()) {
      findings[known != previous.end() ? known->first : labels] = {condition, std::move(evidence)};
    }
  };
  std::map<Labels, ServiceSum> services;
  for (const Caller& caller : snapshot.callers) {
    if (!of_interest.contains(caller.service)) continue;
    const Evidence evidence = EvidenceOf(caller, caller.alerting.Sum(now), now);
    Labels labels(caller.labels.begin(), caller.labels.end());
    labels["service"] = caller.service;
    labels["api"] = caller.name;
    const bool blind = !caller.ratio_known && evidence.refused > 0;
    note(Named(labels, kHitsWithoutTraffic, "warning"),
         !blind                                     ? Condition::kClear
         : evidence.refused >= options.min_refusals ? Condition::kMet
                                                    : Condition::kNear,
         evidence, kUnknown);
    if (!caller.ratio_known) continue;
    ServiceSum& service = services[ServiceLabels(labels)];
    service.Add(evidence);
    for (const auto& [severity, threshold] : levels) {
      const Condition condition = JudgeRatio(evidence, threshold, options);
      if (condition == Condition::kMet) service.severities_met_alone.insert(severity);
      note(Named(labels, kRatioHigh, severity), condition, evidence, threshold);
    }
  }
  for (const auto& [labels, service] : services) {
    for (const auto& [severity, threshold] : levels) {
      // While a caller's own alert covers it, a service's alert does not start, and ends slowly:
      // the trouble is not over.
      Condition condition = JudgeRatio(service.evidence, threshold, options);
      if (service.severities_met_alone.contains(severity))
        condition = std::max(condition, Condition::kNear);
      note(Named(labels, kServiceRatioHigh, severity), condition, service.evidence, threshold);
    }
  }
  return findings;
}

}  // namespace

const Quota* TightestQuota(const Caller& caller, Time now) {
  const auto slack = [now](const Quota& quota) {
    if (!Known(quota.remaining) || !quota.IsFresh(now)) return Known(quota.limit) ? 2.0 : 3.0;
    return quota.limit > 0 ? std::min(quota.remaining / quota.limit, 1.0)
                           : std::min(quota.remaining, 1.0);
  };
  const auto tightest =
      std::min_element(caller.quotas.begin(), caller.quotas.end(),
                       [&](const Quota& a, const Quota& b) { return slack(a) < slack(b); });
  return tightest != caller.quotas.end() && slack(*tightest) < 3 ? &*tightest : nullptr;
}

Evaluation EvaluateWhileStuck(const std::string& input, const Alerts& previous, Time now) {
  Evaluation result{.alerts = previous};
  const AlertLabels labels = Named({{"input", input}}, kInputStuck, "critical");
  const Alert alert{.labels = labels, .pending_since = now, .fired_at = now};
  result.worth_saving = result.alerts.emplace(labels, alert).second;
  if (result.worth_saving) result.changes.push_back(alert);
  return result;
}

Evaluation Evaluate(const Snapshot& snapshot, const Alerts& previous, const AlertOptions& options,
                    Time blind_until) {
  const Time now = snapshot.taken_at;
  Findings findings = Examine(snapshot, previous, options);
  for (const auto& [labels, alert] : previous) {
    findings.try_emplace(labels, Finding{Condition::kClear, {.window = options.window}});
  }
  Evaluation result;
  for (auto& [labels, finding] : findings) {
    const auto known = previous.find(labels);
    const Alert before = known != previous.end() ? known->second : Alert{.labels = labels};
    Alert alert = before;
    // A clock that steps back leaves these in the future.
    for (Time* since : {&alert.pending_since, &alert.fired_at, &alert.clear_since}) {
      *since = std::min(*since, now);
    }
    if (finding.condition == Condition::kMet) {
      if (alert.pending_since == kNoTime) alert.pending_since = now;
      if (!alert.firing() && now - alert.pending_since >= options.pending_for) alert.fired_at = now;
      alert.clear_since = kNoTime;
    } else if (!alert.firing()) {
      result.worth_saving = true;
      continue;
    } else if (now < blind_until && alert.Label("alertname") != kInputStuck) {
      finding.evidence = alert.evidence;
    } else {
      if (alert.clear_since == kNoTime) alert.clear_since = now;
      if (finding.condition == Condition::kClear ||
          now - alert.clear_since >= options.resolve_after.value_or(2 * options.window)) {
        alert.resolved_at = now;
      }
    }
    alert.evidence = std::move(finding.evidence);
    const bool changed = alert.firing() != before.firing();
    result.worth_saving = result.worth_saving || changed ||
                          alert.pending_since != before.pending_since ||
                          alert.clear_since != before.clear_since;
    if (changed) result.changes.push_back(alert);
    if (alert.resolved_at == kNoTime) result.alerts.emplace(labels, std::move(alert));
  }
  return result;
}

}  // namespace throttlewatch
