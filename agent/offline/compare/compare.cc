#include "offline/compare/compare.h"

#include <set>

#include "offline/compare/judge.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

constexpr size_t kTestsPerRow = 3;  // ratio, retry rate and latency

// A row's service, api and labels.
using Names = std::tuple<std::string, std::string, std::map<std::string, std::string>>;
using Rows = std::map<Names, Sides>;

void AppendSides(Sides& sum, const Sides& other) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i].Append(other[i]);
}

// A deploy changes labels such as `release`. Where an API has no value of a label on both sides,
// that label would leave each row with nothing to be compared with, so it is taken off.
Rows WithoutLabelsThatChanged(const Rows& rows) {
  using Label = std::tuple<std::string, std::string, std::string>;  // of a service and api
  std::map<Label, std::map<std::string, std::array<bool, 2>>> sides_of_values;
  for (const auto& [names, sides] : rows) {
    const auto& [service, api, labels] = names;
    for (const auto& [label, value] : labels) {
      std::array<bool, 2>& seen = sides_of_values[{service, api, label}][value];
      for (size_t i = 0; i < seen.size(); ++i) seen[i] = seen[i] || sides[i].refused.weight() > 0;
    }
  }
  std::set<Label> lasting;
  for (const auto& [label, values] : sides_of_values) {
    if (std::ranges::any_of(values,
                            [](const auto& value) { return value.second[0] && value.second[1]; }))
      lasting.insert(label);
  }
  Rows joined;
  for (const auto& [names, sides] : rows) {
    Names kept = names;
    std::erase_if(std::get<2>(kept), [&](const auto& label) {
      return !lasting.contains({std::get<0>(kept), std::get<1>(kept), label.first});
    });
    if (const auto [row, is_new] = joined.try_emplace(kept, sides); !is_new)
      AppendSides(row->second, sides);
  }
  return joined;
}

// Sorts what the tally counts into rows and sides.
class Comparer {
 public:
  // 0 or 1, or nothing for an event that belongs to neither side.
  using SideOf = std::function<std::optional<size_t>(const Event&, const Origin&)>;

  // `dividing_label` is the one that puts an event on its side, and so is no part of its row.
  explicit Comparer(std::string dividing_label = "") : dividing_label_(std::move(dividing_label)) {}

  void Read(const ReadRequest& request, const SideOf& side_of) {
    most_limits_ = request.tally.max_dimensions;
    MergedLogs logs(request);
    const Coverage coverage =
        logs.Read([&](const Event& event, const Origin& origin, const Tally::Counted& counted) {
          if (counted.caller == nullptr) return;
          if (const auto side = side_of(event, origin)) Add(*side, event, origin.at, counted);
        });
    // Callers whose paths have been folded since they were met are one.
    for (const auto& [key, entry] : std::exchange(index_, {})) {
      const Caller& caller = logs.SuccessorOf(entry.row);
      const auto row = rows_.find(entry.names);
      if (row != rows_.end() && NamesOf(caller) != entry.names) {
        AppendSides(rows_[NamesOf(caller)], row->second);
        rows_.erase(row);
      }
    }
    for (std::string& note : Caveats(coverage)) result.notes.push_back(std::move(note));
  }

  // With `only_shared`, rows that the second side lacks are dropped.
  Comparison Finish(bool only_shared) {
    std::erase_if(rows_, [](const auto& row) {
      return row.second[0].refused.weight() + row.second[1].refused.weight() == 0;
    });
    rows_ = WithoutLabelsThatChanged(rows_);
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
      caller.row.service = std::get<0>(names);
      caller.row.name = std::get<1>(names);
      caller.row.labels.assign(std::get<2>(names).begin(), std::get<2>(names).end());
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
  struct Entry {
    Row row;
    Names names;
    Sides* sides = nullptr;
  };

  // Two versions run side by side during a rollout, and are the very thing to be compared.
  Names NamesOf(const Row& caller) const {
    std::map<std::string, std::string> labels(caller.labels.begin(), caller.labels.end());
    labels.erase("version");
    labels.erase(dividing_label_);
    return {dividing_label_ == "service" ? "" : caller.service, caller.name, labels};
  }

  void Add(size_t which, const Event& event, Time at, const Tally::Counted& counted) {
    Entry& entry = index_[counted.caller->key];
    if (entry.sides == nullptr)
      entry = {*counted.caller, NamesOf(*counted.caller), &rows_[NamesOf(*counted.caller)]};
    Side& side = (*entry.sides)[which];
    const Verdict& verdict = counted.verdict;
    const auto add = [which, this](Side& own, double requests, double refused, double retries) {
      for (Side* each : {&own, &merged_[which]}) {
        each->refused.Add(refused, requests);
        each->retried.Add(retries, requests);
      }
    };
    const MovedCounts& moved = counted.moved;
    if (const auto from = moved.requests > 0 ? index_.find(moved.from) : index_.end();
        from != index_.end()) {
      add((*from->second.sides)[which], -Real(moved.requests), -Real(moved.rate_limited),
          -Real(moved.retries));
    }
    add(side, Real(verdict.requests), Real(verdict.rate_limited), Real(verdict.retries));
    side.out_of_credit += Real(verdict.out_of_credit);
    side.ratio_known = side.ratio_known || counted.caller->ratio_known;
    if (Known(event.duration_seconds) && verdict.durations > 0 && !event.refused) {
      const double count = Real(verdict.durations);
      side.log_latency.Add(count * std::log(std::max(event.duration_seconds, 1e-4)), count);
    }
    for (const QuotaReading& quota : event.quotas) {
      if (!Known(quota.limit)) continue;
      auto found = side.limits.find(quota.dimension);
      if (found == side.limits.end()) {
        if (side.limits.size() >= most_limits_) continue;
        found = side.limits.emplace(quota.dimension, Limits{}).first;
      }
      found->second.history.Read(found->second.last, quota.limit, at);
      found->second.last = quota.limit;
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

  std::string dividing_label_;
  size_t most_limits_ = 0;
  Rows rows_;
  boost::unordered_flat_map<uint64_t, Entry> index_;  // by the caller's key, for one reading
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
  Comparer comparer(canary.label);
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
