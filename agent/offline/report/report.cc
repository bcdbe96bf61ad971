#include "offline/report/report.h"

#include <bit>
#include <deque>

#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// Attempts kept for limiter inference, shared evenly within each of the two kinds of caller.
constexpr size_t kUnrefusedAttempts = size_t{1} << 18;
constexpr size_t kRefusedAttempts = size_t{1} << 19;

// Caches or queues, as many as the tally would keep.
class Gauges {
 public:
  explicit Gauges(size_t most) : most_(most) {}

  void Add(const Event& event, const Bin& sample) {
    const uint64_t key = RowKey(event.service, event.name, event.labels);
    auto found = index_.find(key);
    if (found == index_.end()) {
      if (studies.size() == most_) return;
      found = index_.emplace(key, studies.size()).first;
      Row& row = studies.emplace_back().row;
      row.service = event.service;
      row.name = event.name;
      for (const auto& [label, value] : event.labels) row.labels.emplace_back(label, value);
    }
    studies[found->second].series.At(sample.start).Add(sample);
  }

  std::vector<GaugeStudy> studies;

 private:
  size_t most_;
  boost::unordered_flat_map<uint64_t, size_t> index_;
};

class Reporter {
 public:
  explicit Reporter(const TallyOptions& options)
      : options_(options), caches_(options.max_callers), queues_(options.max_callers) {}

  void Add(const Event& event, const Origin& origin, const Tally::Counted& counted) {
    if (counted.caller == nullptr) return AddGauge(event, origin.at);
    const Verdict& verdict = counted.verdict;
    Entry*& entry = index_[counted.caller];
    if (entry == nullptr) {
      entry = &entries_.emplace_back(Entry{counted.caller, Profile(options_.max_dimensions)});
      Apportion(*entry, entries_.size());
    }
    if (verdict.rate_limited > 0 && !std::exchange(entry->refused, true)) {
      Apportion(*entry, ++refused_);
    }
    entry->profile.Add(event, origin, verdict);
    if (origin.at == kNoTime) return;
    Bin& bin = report_.timeline.At(origin.at);
    bin.all += Real(verdict.requests - counted.moved);
    bin.some += Real(verdict.rate_limited - counted.moved);
    bin.retries += Real(verdict.retries);
  }

  Report Finish(Coverage coverage) {
    report_.coverage = std::move(coverage);
    report_.caches = std::move(caches_.studies);
    report_.queues = std::move(queues_.studies);
    std::vector<Entry*> order;
    for (Entry& entry : entries_) order.push_back(&entry);
    std::sort(order.begin(), order.end(), [](const Entry* first, const Entry* second) {
      const Caller& a = *first->caller;
      const Caller& b = *second->caller;
      return std::tie(b.rate_limited, b.requests, a.service, a.name, a.labels) <
             std::tie(a.rate_limited, a.requests, b.service, b.name, b.labels);
    });
    Share known;
    report_.callers.reserve(order.size());
    for (Entry* entry : order) {
      const Caller& caller = *entry->caller;
      entry->profile.Finish();
      std::vector<TimedAttempt> attempts = entry->profile.excerpt.Take();
      report_.callers.push_back({caller, std::move(entry->profile), std::move(attempts)});
      report_.requests += caller.requests;
      report_.rate_limited += caller.rate_limited;
      report_.retries += caller.retries;
      report_.early_retries += caller.early_retries;
      if (!caller.ratio_known) continue;
      known.all += Real(caller.requests);
      known.some += Real(caller.rate_limited);
    }
    report_.ratio = Quotient(known.some, known.all);
    return std::move(report_);
  }

 private:
  struct Entry {
    const Caller* caller;
    Profile profile;
    bool refused = false;
  };

  void AddGauge(const Event& event, Time at) {
    if (at == kNoTime) return;
    if (event.kind != Kind::kQueueBacklog) {
      const double count = Real(event.count);
      caches_.Add(event, {at, count, event.kind == Kind::kCacheHit ? count : 0});
    } else if (Known(event.depth)) {
      queues_.Add(event, {.start = at, .all = 1, .some = event.depth, .peak = event.depth});
    }
  }

  // `entry` has become the `nth` of its kind. Every share halves each time their number doubles.
  void Apportion(Entry& entry, size_t nth) {
    const auto apply = [this](Entry& one) {
      const size_t share = one.refused ? kRefusedAttempts / std::bit_ceil(refused_)
                                       : kUnrefusedAttempts / std::bit_ceil(entries_.size());
      one.profile.excerpt.SetCapacity(std::clamp(share, size_t{16}, kMaxFitAttempts));
    };
    if (!std::has_single_bit(nth - 1)) return apply(entry);
    for (Entry& each : entries_) apply(each);
  }

  const TallyOptions& options_;
  Report report_;
  std::deque<Entry> entries_;
  boost::unordered_flat_map<const Caller*, Entry*> index_;
  size_t refused_ = 0;
  Gauges caches_;
  Gauges queues_;
};

// Why the caller's timeline cannot be replayed, if it cannot.
std::string_view ObstacleToReplay(const CallerStudy& study) {
  if (study.caller.rate_limited == 0) return "It was never refused.";
  if (study.caller.name == kOverflowLabel) return "This row adds up several callers.";
  if (!study.caller.ratio_known) return "Its successes are not logged.";
  if (study.attempts.empty()) return "Its refusals have no times.";
  if (study.profile.sampled) return "Its lines stand for several attempts each (event_count).";
  return {};
}

// Replaying an attempt costs more than reading its line. So once enough have been replayed in vain,
// the callers with fewer refusals get only a short stretch.
void InferLimiters(Report& report) {
  constexpr size_t kShortStretch = 400;
  size_t patience = kMaxFitAttempts + report.coverage.events / 64;
  for (CallerStudy& study : report.callers) {
    study.limiter.evidence = ObstacleToReplay(study);
    if (!study.limiter.evidence.empty()) continue;
    std::span<const TimedAttempt> attempts = study.attempts;
    // What passed before an unannounced cut would contradict the limiter that followed it.
    if (const auto onset = FindOnset(report, study); onset && onset->at < attempts.back().at) {
      while (attempts.front().at < onset->at) attempts = attempts.subspan(1);
    }
    if (patience == 0) attempts = AroundFirstRefusal(attempts, kShortStretch);
    study.limiter = InferLimiter(attempts);
    if (study.limiter.kind == LimiterKind::kUnidentified) {
      patience -= std::min(patience, attempts.size());
    }
  }
}

void AddNotes(Report& report) {
  report.notes = Caveats(report.coverage);
  const auto blind = std::count_if(
      report.callers.begin(), report.callers.end(),
      [](const CallerStudy& study) { return !study.caller.ratio_known && study.caller.requests; });
  if (blind == 0) return;
  report.notes.push_back(
      Say("{} logged only failures. The total ratio leaves them out, and the timeline overstates "
          "it. Log an `api_request` for every attempt.",
          Plural(blind, "caller")));
}

}  // namespace

double CallerStudy::Ratio() const {
  return caller.ratio_known ? Quotient(Real(caller.rate_limited), Real(caller.requests)) : kUnknown;
}

double CallerStudy::RetriesPerCall() const {
  if (!caller.ratio_known) return kUnknown;
  return Quotient(Real(caller.retries), Real(caller.requests) - Real(caller.retries));
}

double CallerStudy::QuotaUse() const {
  double most = kUnknown;
  for (const QuotaHistory& quota : profile.quotas) most = std::fmax(most, quota.most_used);
  return most;
}

double Report::DailyMean(const CallerStudy& study) const {
  if (span_seconds() < 3600 || study.profile.first == kNoTime) return kUnknown;
  return study.profile.series.Sum(kNoTime, Time::max()).all * 86400 / span_seconds();
}

Report MakeReport(const ReadRequest& request) {
  MergedLogs logs(request);
  Reporter reporter(request.tally);
  Report report = reporter.Finish(
      logs.Read([&](const Event& event, const Origin& origin, const Tally::Counted& counted) {
        reporter.Add(event, origin, counted);
      }));
  InferLimiters(report);
  report.findings = Diagnose(report);
  AddNotes(report);
  return report;
}

}  // namespace throttlewatch
