#include "offline/compare/compare.h"

#include "offline/compare/judge.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

constexpr size_t kTestsPerRow = 3;  // ratio, retry rate and latency

// Sorts what the tally counts into rows and sides. A row is a service and an API, whatever other
// labels they have, since a deploy changes `version`.
class Comparer {
 public:
  // 0 or 1, or nothing for an event that belongs to neither side.
  using SideOf = std::function<std::optional<size_t>(const Event&, const Origin&)>;

  explicit Comparer(bool by_api_alone = false) : by_api_alone_(by_api_alone) {}

  void Read(const ReadRequest& request, const SideOf& side_of) {
    index_.clear();
    most_limits_ = request.tally.max_dimensions;
    const Coverage coverage = MergedLogs(request).Read(
        [&](const Event& event, const Origin& origin, const Tally::Counted& counted) {
          if (counted.caller == nullptr) return;
          if (const auto side = side_of(event, origin)) Add(*side, event, origin.at, counted);
        });
    for (std::string& note : Caveats(coverage)) result.notes.push_back(std::move(note));
  }

  // With `only_shared`, rows that the second side lacks are dropped.
  Comparison Finish(bool only_shared) {
    if (only_shared) {
      std::erase_if(rows_, [](const auto& row) { return row.second[1].refused.weight() == 0; });
    }
    const double chance = DeviationsBeyondChance(kTestsPerRow * (rows_.size() + 1));
    const std::array seconds = {Seconds(result.last[0] - result.first[0]),
                                Seconds(result.last[1] - result.first[1])};
    Sides total;
    uint64_t blind_refusals = 0;
    for (auto& [names, sides] : rows_) {
      // A caller that logged successes before and only refusals after is at 100%.
      const bool known = sides[0].ratio_known || sides[1].ratio_known;
      for (size_t i = 0; i < sides.size(); ++i) {
        sides[i].ratio_known = sides[i].ratio_known || sides[0].ratio_known;
        if (!sides[i].ratio_known) continue;
        total[i].ratio_known = true;
        total[i].refused.Append(sides[i].refused);
        total[i].retried.Append(sides[i].retried);
      }
      ComparedCaller& caller = result.callers.emplace_back(Judge(sides, seconds, chance));
      std::tie(caller.row.service, caller.row.name) = names;
      if (!known) blind_refusals += caller.rate_limited[1];
    }
    // Callers that share a limit are refused together, which only their merged order shows.
    for (size_t i = 0; i < total.size(); ++i) {
      if (merged_[i].refused.weight() != total[i].refused.weight()) continue;
      total[i].refused = merged_[i].refused;
      total[i].retried = merged_[i].retried;
    }
    result.total = Judge(total, seconds, chance);
    Conclude(blind_refusals);
    return std::move(result);
  }

  Comparison result;

 private:
  void Add(size_t which, const Event& event, Time at, const Tally::Counted& counted) {
    Sides*& sides = index_[counted.caller];
    if (sides == nullptr) {
      sides = &rows_[{by_api_alone_ ? "" : counted.caller->service, counted.caller->name}];
    }
    Side& side = (*sides)[which];
    const Verdict& verdict = counted.verdict;
    for (Side* each : {&side, &merged_[which]}) {
      each->refused.Add(Real(verdict.rate_limited), Real(verdict.requests));
      each->retried.Add(Real(verdict.retries), Real(verdict.requests));
    }
    side.ratio_known = side.ratio_known || counted.caller->ratio_known;
    if (Known(event.duration_seconds) && verdict.durations > 0 && !event.refused) {
      const double count = Real(verdict.durations);
      side.log_latency.Add(count * std::log(std::max(event.duration_seconds, 1e-4)), count);
    }
    for (const QuotaReading& quota : event.quotas) {
      if (!Known(quota.limit)) continue;
      if (const auto found = side.limits.find(quota.dimension); found != side.limits.end()) {
        found->second = quota.limit;
      } else if (side.limits.size() < most_limits_) {
        side.limits.emplace(quota.dimension, quota.limit);
      }
    }
    if (at == kNoTime) return;
    if (result.first[which] == kNoTime || at < result.first[which]) result.first[which] = at;
    result.last[which] = std::max(result.last[which], at);
  }

  void Conclude(uint64_t blind_refusals) {
    std::stable_sort(
        result.callers.begin(), result.callers.end(),
        [](const ComparedCaller& a, const ComparedCaller& b) {
          return std::tuple(a.judgement == Judgement::kWorse, a.rate_limited[1], a.requests[1]) >
                 std::tuple(b.judgement == Judgement::kWorse, b.rate_limited[1], b.requests[1]);
        });
    result.judgement = result.total.judgement;
    if (blind_refusals > 0) {
      result.notes.push_back(Say(
          "{} came from callers that log no successes, so they have no ratio to compare. Log an "
          "`api_request` for every attempt.",
          Plural(blind_refusals, "refusal")));
    }
    if (blind_refusals >= 3)
      result.judgement = std::min(result.judgement, Judgement::kTooLittleData);
    if (!result.callers.empty() && result.callers.front().judgement == Judgement::kWorse) {
      result.judgement = Judgement::kWorse;
    }
  }

  bool by_api_alone_;
  size_t most_limits_ = 0;
  std::map<std::pair<std::string, std::string>, Sides> rows_;
  boost::unordered_flat_map<const Caller*, Sides*> index_;
  Sides merged_;
};

}  // namespace

Comparison CompareLogs(const ReadRequest& before, const ReadRequest& after) {
  Comparer comparer;
  comparer.Read(before, [](const Event&, const Origin&) { return 0; });
  comparer.Read(after, [](const Event&, const Origin&) { return 1; });
  return comparer.Finish(false);
}

Comparison CompareAt(const ReadRequest& request, Time split) {
  Comparer comparer;
  bool unplaced = false;
  comparer.Read(request, [&](const Event&, const Origin& origin) -> std::optional<size_t> {
    if (origin.at != kNoTime) return origin.at < split ? 0 : 1;
    unplaced = true;
    return std::nullopt;
  });
  if (unplaced) comparer.result.notes.emplace_back("Lines with no time are on neither side.");
  return comparer.Finish(false);
}

Comparison CompareCanary(const ReadRequest& request, const Canary& canary) {
  const bool is_service = canary.label == "service";
  Comparer comparer(is_service);
  comparer.result.side_names = {"rest", "canary"};
  bool seen = false;
  comparer.Read(request, [&](const Event& event, const Origin&) {
    bool matches = is_service && event.service == canary.value;
    for (const LabelView& label : event.labels) {
      matches = matches || (label.name == canary.label && label.value == canary.value);
    }
    seen = seen || matches;
    return matches ? 1 : 0;
  });
  if (!seen)
    comparer.result.notes.push_back(Say("No request has {}={}.", canary.label, canary.value));
  return comparer.Finish(true);
}

}  // namespace throttlewatch
