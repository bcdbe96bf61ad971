#include "alert/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "event/event.h"

namespace throttlewatch {
namespace {

using Labels = AlertLabels::Map;

constexpr size_t kMostNamesListed = 20;
constexpr size_t kFewestServicesOfAProvider = 2;
constexpr Duration kLoweredLasts = std::chrono::hours(6);
// A batch job may run only now and then, and is no less out of credit between its runs.
constexpr int kWindowsOutOfCreditLasts = 3;

Labels LabelsOf(const Caller& caller) {
  Labels labels(caller.labels.begin(), caller.labels.end());
  labels["service"] = caller.service;
  labels["api"] = caller.name;
  return labels;
}

// These labels, and those that tell one environment from another, which are never summed over.
Labels Keep(const Labels& labels, std::initializer_list<const char*> names) {
  Labels kept;
  for (const auto& list : {names, {"cluster", "env", "environment"}}) {
    for (const char* name : list) {
      if (const auto label = labels.find(name); label != labels.end()) kept.insert(*label);
    }
  }
  return kept;
}

Evidence EvidenceOf(const Caller& caller, Time now) {
  const Share share = caller.alerting.Sum(now);
  const Duration window = caller.alerting.length();
  Evidence evidence{.requests = share.all,
                    .refused = share.some,
                    .window = window,
                    .callers_refused = share.some > 0 ? 1U : 0U,
                    .retry_after = caller.last_retry_after,
                    .early_retries = now - caller.last_early_retry_at < window,
                    .request_id = caller.last_refused_id};
  if (caller.ratio_known && now - caller.last_seen >= window / 2)
    evidence.silent_since = caller.last_seen;
  if (const Quota* quota = TightestQuota(caller, now)) {
    evidence.dimension = quota->dimension;
    evidence.limit = quota->limit;
    if (quota->IsFresh(now)) evidence.remaining = quota->remaining;
  }
  return evidence;
}

// Several callers together, with the details of the one that was refused most.
class CallerSum {
 public:
  void Add(const Caller& caller, const Evidence& evidence) {
    CallerSum one;
    one.evidence_ = evidence;
    one.most_refused_ = evidence.refused;
    one.services_ = {caller.service};
    const std::string_view model = LabelValue(caller.labels, kModelLabel);
    if (!model.empty() && evidence.refused > 0) one.models_ = {model};
    Add(one);
  }

  void Add(const CallerSum& other) {
    const Evidence& added = other.evidence_;
    const bool all_silent =
        added.silent_since != kNoTime && (services_.empty() || evidence_.silent_since != kNoTime);
    Evidence sum = services_.empty() || other.most_refused_ > most_refused_ ? added : evidence_;
    sum.requests = evidence_.requests + added.requests;
    sum.refused = evidence_.refused + added.refused;
    sum.callers_refused = evidence_.callers_refused + added.callers_refused;
    sum.early_retries = evidence_.early_retries || added.early_retries;
    sum.silent_since = all_silent ? std::max(evidence_.silent_since, added.silent_since) : kNoTime;
    evidence_ = std::move(sum);
    most_refused_ = std::max(most_refused_, other.most_refused_);
    services_.insert(other.services_.begin(), other.services_.end());
    models_.insert(other.models_.begin(), other.models_.end());
  }

  const Evidence& evidence() const { return evidence_; }

  Evidence WithNames() const {
    const auto first_few = [](const std::set<std::string_view>& names) {
      return std::vector<std::string>(
          names.begin(), std::next(names.begin(), std::min(names.size(), kMostNamesListed)));
    };
    Evidence evidence = evidence_;
    evidence.service_count = services_.size();
    evidence.services = first_few(services_);
    evidence.models = first_few(models_);
    return evidence;
  }

 private:
  Evidence evidence_;
  double most_refused_ = 0;
  std::set<std::string_view> services_;
  std::set<std::string_view> models_;
};

class Examiner {
 public:
  Examiner(const Snapshot& snapshot, const Alerts& previous, const AlertOptions& options)
      : now_(snapshot.taken_at), previous_(previous), options_(options) {
    const std::vector<const Caller*> callers = CallersOfInterest(snapshot);
    NoteOutOfCredit(snapshot);
    for (const Caller* caller : callers) NoteCaller(*caller);
    NoteServices();
    NoteProviders();
    NoteLoweredLimits(snapshot);
  }

  Observations observations;

 private:
  struct Level {
    const char* severity;
    double threshold;
  };

  // The callers of known ratio of one service, or of one service at one provider.
  struct Group {
    CallerSum sum;
    std::array<Condition, 2> worst_caller = {Condition::kClear, Condition::kClear};  // by level
  };

  std::array<Level, 2> Levels() const {
    return {{{"warning", options_.warning}, {"critical", options_.critical}}};
  }

  // Most services have neither a refusal nor an alert, and cost no more than this.
  std::vector<const Caller*> CallersOfInterest(const Snapshot& snapshot) const {
    std::set<std::string_view> services;
    for (const auto& [labels, alert] : previous_) {
      services.insert(LabelValue(labels, "service"));
      services.insert(alert.evidence.services.begin(), alert.evidence.services.end());
    }
    for (const Caller& caller : snapshot.callers) {
      if (caller.alerting.Sum(now_).some > 0) services.insert(caller.service);
    }
    std::vector<const Caller*> callers;
    for (const Caller& caller : snapshot.callers) {
      if (services.contains(caller.service)) callers.push_back(&caller);
    }
    return callers;
  }

  Condition JudgeRatio(const Evidence& evidence, double threshold) const {
    const double ratio = evidence.requests > 0 ? evidence.refused / evidence.requests : 0;
    if (ratio > threshold && evidence.refused >= options_.min_refusals) return Condition::kMet;
    return ratio > threshold / 2 ? Condition::kNear : Condition::kClear;
  }

  void Note(Labels labels, const char* name, Level level, Condition condition, Evidence evidence) {
    labels["alertname"] = name;
    labels["severity"] = level.severity;
    const AlertLabels named(std::move(labels));
    evidence.threshold = level.threshold;
    // A known alert goes on with the labels that its copies share.
    const auto known = previous_.find(named);
    if (condition == Condition::kMet || known != previous_.end()) {
      observations[known != previous_.end() ? known->first : named] = {condition,
                                                                       std::move(evidence)};
    }
  }

  void NoteOutOfCredit(const Snapshot& snapshot) {
    std::map<Labels, const Caller*> latest;
    for (const Caller& caller : snapshot.callers) {
      if (caller.out_of_credit == 0) continue;
      const Caller*& known =
          latest[Keep(LabelsOf(caller), {"service", "namespace", "provider", "key_id"})];
      if (known == nullptr || caller.last_out_of_credit_at > known->last_out_of_credit_at)
        known = &caller;
    }
    for (const auto& [labels, caller] : latest) {
      const bool is_met =
          now_ - caller->last_out_of_credit_at < kWindowsOutOfCreditLasts * options_.window;
      Evidence evidence = EvidenceOf(*caller, now_);
      if (caller->last_success_at > caller->last_out_of_credit_at) evidence.silent_since = kNoTime;
      Note(labels, kOutOfCreditAlert, {"critical", kUnknown},
           is_met ? Condition::kMet : Condition::kClear, evidence);
      if (is_met) out_of_credit_.insert(Keep(labels, {"service", "namespace", "provider"}));
    }
  }

  void NoteCaller(const Caller& caller) {
    const Evidence evidence = EvidenceOf(caller, now_);
    const Labels labels = LabelsOf(caller);
    const bool blind = !caller.ratio_known && evidence.refused > 0;
    Note(labels, kHitsWithoutTraffic, {"warning", kUnknown},
         !blind                                      ? Condition::kClear
         : evidence.refused >= options_.min_refusals ? Condition::kMet
                                                     : Condition::kNear,
         evidence);
    if (!caller.ratio_known) return;

    std::vector<Group*> groups = {&services_[Keep(labels, {"service", "namespace"})]};
    // A service that is out of credit is refused for a reason of its own.
    const Labels at_provider = Keep(labels, {"service", "namespace", "provider"});
    if (labels.contains("provider") && !out_of_credit_.contains(at_provider))
      groups.push_back(&services_at_providers_[at_provider]);
    for (Group* group : groups) group->sum.Add(caller, evidence);
    for (size_t i = 0; i < Levels().size(); ++i) {
      const Condition condition = JudgeRatio(evidence, Levels()[i].threshold);
      for (Group* group : groups)
        group->worst_caller[i] = std::min(group->worst_caller[i], condition);
      Note(labels, kRatioHigh, Levels()[i], condition, evidence);
    }
  }

  void NoteServices() {
    for (const auto& [labels, service] : services_) {
      for (size_t i = 0; i < Levels().size(); ++i) {
        // While a caller's own alert covers it, a service's alert does not start, and ends slowly:
        // the trouble is not over.
        Condition condition = JudgeRatio(service.sum.evidence(), Levels()[i].threshold);
        if (service.worst_caller[i] == Condition::kMet)
          condition = std::max(condition, Condition::kNear);
        Note(labels, kServiceRatioHigh, Levels()[i], condition, service.sum.evidence());
      }
    }
  }

  // A service is affected if one of its callers at the provider is, or all of them together are.
  Condition JudgeAffected(const Group& service, size_t level) const {
    return std::min(service.worst_caller[level],
                    JudgeRatio(service.sum.evidence(), Levels()[level].threshold));
  }

  void NoteProviders() {
    std::map<Labels, std::vector<const Group*>> providers;
    for (const auto& [labels, service] : services_at_providers_)
      providers[Keep(labels, {"provider"})].push_back(&service);
    for (const auto& [labels, services] : providers) {
      // Both levels name every service that is over the lower threshold.
      CallerSum affected;
      CallerSum all;
      for (const Group* service : services) {
        all.Add(service->sum);
        if (JudgeAffected(*service, 0) == Condition::kMet) affected.Add(service->sum);
      }
      const Evidence evidence = (affected.evidence().refused > 0 ? affected : all).WithNames();
      for (size_t i = 0; i < Levels().size(); ++i) {
        size_t met = 0;
        Condition condition = Condition::kClear;
        for (const Group* service : services) {
          met += JudgeAffected(*service, i) == Condition::kMet ? 1 : 0;
          if (JudgeAffected(*service, i) != Condition::kClear) condition = Condition::kNear;
        }
        Note(labels, kProviderRatioHigh, Levels()[i],
             met >= kFewestServicesOfAProvider ? Condition::kMet : condition, evidence);
      }
    }
  }

  // All who are told of one cut by one provider share an alert.
  void NoteLoweredLimits(const Snapshot& snapshot) {
    std::map<Labels, std::pair<CallerSum, LimitCut>> cuts;
    for (const Caller& caller : snapshot.callers) {
      for (const Quota& quota : caller.quotas) {
        const std::optional<LimitCut> cut = quota.history.CurrentCut();
        if (!cut || now_ - cut->at > kLoweredLasts) continue;
        Labels labels = LabelsOf(caller);
        labels.erase("version");
        if (labels.contains("provider")) {
          for (const char* name : {"service", "api", "namespace"}) labels.erase(name);
        }
        labels["dimension"] = quota.dimension;
        labels["limit_before"] = fmt::format("{:.15g}", cut->before);
        auto& [callers, first] = cuts.try_emplace(labels, CallerSum(), *cut).first->second;
        callers.Add(caller, EvidenceOf(caller, now_));
        first.at = std::min(first.at, cut->at);
        first.after = std::min(first.after, cut->after);
      }
    }
    for (const auto& [labels, found] : cuts) {
      const auto& [callers, cut] = found;
      Evidence evidence = callers.WithNames();
      evidence.limit = cut.after;
      evidence.limit_before = cut.before;
      evidence.lowered_at = cut.at;
      evidence.silent_since = kNoTime;
      Note(labels, kLimitLowered, {"warning", kUnknown}, Condition::kMet, evidence);
      // Once refusals have confirmed a cut, it stays critical.
      const auto known = previous_.find(
          AlertLabels(labels).With("alertname", kLimitLowered).With("severity", "critical"));
      if (evidence.refused >= options_.min_refusals ||
          (known != previous_.end() && known->second.firing())) {
        Note(labels, kLimitLowered, {"critical", kUnknown}, Condition::kMet, evidence);
      }
    }
  }

  Time now_;
  const Alerts& previous_;
  const AlertOptions& options_;
  std::set<Labels> out_of_credit_;
  std::map<Labels, Group> services_;
  std::map<Labels, Group> services_at_providers_;
};

}  // namespace

Observations Examine(const Snapshot& snapshot, const Alerts& previous,
                     const AlertOptions& options) {
  return std::move(Examiner(snapshot, previous, options).observations);
}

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

}  // namespace throttlewatch
