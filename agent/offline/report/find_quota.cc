// Findings about the quota itself: it was lowered, or someone else spends it.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

constexpr double kUnchangedTraffic = 1.15;

std::string LimitWords(const QuotaHistory& quota) {
  return quota.dimension == kDefaultLabel ? "the limit" : Say("the {} limit", quota.dimension);
}

std::string RefusalsAround(const CallerStudy& study, Time at) {
  const Series& series = study.profile.series;
  Bin before;
  Bin after;
  for (const Bin& bin : series.bins()) {
    const bool is_after = bin.start + series.step() > at && bin.first_some >= at;
    (is_after || bin.start >= at ? after : before).Add(bin);
  }
  if (after.some == 0) return "Nothing has been refused since.";
  if (!study.caller.ratio_known) return Say("{} were refused since.", Amount(after.some));
  std::string text = Say("Since then {} of {} requests were refused ({})", Amount(after.some),
                         Amount(after.all), Percent(Quotient(after.some, after.all)));
  if (before.all > 0) text += Say(", against {} before", Percent(before.some / before.all));
  return text + ".";
}

// The latest fall from one limit to a lower one that replaced it.
std::optional<Finding> LimitFell(const CallerStudy& study, const QuotaHistory& quota) {
  constexpr int kMostRepeats = 2;  // more, and the caller takes turns with two keys
  const LimitSpell* from = nullptr;
  const LimitSpell* to = nullptr;
  for (const LimitSpell& low : quota.spells) {
    const LimitSpell* prior = nullptr;
    int repeats = 0;
    for (const LimitSpell& other : quota.spells) {
      repeats += other.limit == low.limit ? 1 : 0;
      const bool earlier = other.first < low.first || (other.first == low.first && &other < &low);
      if (earlier && (prior == nullptr || other.first >= prior->first)) prior = &other;
    }
    if (prior == nullptr || prior->limit <= low.limit || repeats > kMostRepeats) continue;
    if (prior->last - low.first > (low.last - low.first) / 2) continue;
    if (to != nullptr && to->first > low.first) continue;
    from = prior;
    to = &low;
  }
  if (to == nullptr || quota.erratic) return std::nullopt;
  Finding finding{.began = to->first};
  finding.headline =
      Say("{} fell from {} to {}", LimitWords(quota), Amount(from->limit), Amount(to->limit));
  finding.evidence = Say("The new limit first shows at {}. {}", Moment(to->first),
                         RefusalsAround(study, to->first));
  for (const LimitSpell& later : quota.spells) {
    if (later.first <= to->last || later.limit <= to->limit) continue;
    finding.evidence += Say(" It rose to {} at {}.", Amount(later.limit), Moment(later.first));
    break;
  }
  finding.advice =
      PaceAdvice(study, Say("to {} in each of the provider's windows", Amount(to->limit)));
  finding.figures = {{"limit_before", from->limit}, {"limit_after", to->limit}};
  return finding;
}

std::optional<Finding> DimensionAppeared(const CallerStudy& study, const QuotaHistory& quota) {
  if (!quota.IsNew()) return std::nullopt;
  Finding finding{.began = quota.first_seen};
  finding.headline = Say("a new quota appeared, on {}", quota.dimension);
  finding.evidence = Say(
      "It first shows at {}{}, after {} that named only other quotas. {}", Moment(quota.first_seen),
      Known(quota.limit) ? ", with a limit of " + Amount(quota.limit) : "",
      Plural(quota.absent_from, "response"), RefusalsAround(study, quota.first_seen));
  finding.advice = Say("by {} as well", quota.dimension);
  finding.figures = {{"limit_after", quota.limit}};
  return finding;
}

std::optional<Finding> RefusalsBegan(const Report& report, const CallerStudy& study) {
  const auto onset = FindOnset(report, study);
  if (!onset) return std::nullopt;
  // A bucket that starts full and drains looks exactly like a cut. One that holds about a minute's
  // refill is usual enough to be the likelier cause of a short clean start.
  const bool is_bucket = study.limiter.kind == LimiterKind::kTokenBucket;
  const double saved_up = (onset->calls_before - onset->accepted_after) * onset->clean_seconds;
  if (is_bucket && onset->clean_seconds < 240 && saved_up < 80 * onset->accepted_after) {
    return std::nullopt;
  }
  Finding finding{.began = onset->at, .headline = "429s began with traffic unchanged"};
  finding.evidence = Say(
      "For {} it made {} without trouble. From {} it made {}, and {} of its requests were refused.",
      Span(onset->clean_seconds), Pace(onset->calls_before), Moment(onset->at),
      Pace(onset->calls_after), Percent(onset->ratio_after));
  if (is_bucket) {
    finding.evidence +=
        Say(" A full bucket of about {} running dry would look the same.", Amount(saved_up));
  }
  finding.advice = PaceAdvice(study, Say("to under {}", Pace(onset->accepted_after)));
  finding.figures = {{"calls_per_second_before", onset->calls_before},
                     {"calls_per_second_after", onset->calls_after},
                     {"ratio_after", onset->ratio_after}};
  return finding;
}

// The bin from which on the refusals are out of all proportion to those before it.
size_t OnsetBin(const std::vector<Bin>& bins, const Bin& total) {
  Bin before;
  for (size_t i = 0; i < bins.size(); ++i) {
    const bool marked = bins[i].some > 0.005 * bins[i].all;
    const bool sustained = i + 1 < bins.size() && bins[i + 1].some > 0;
    if (before.some + bins[i].some > 0.02 * total.some || (marked && sustained)) return i;
    before.Add(bins[i]);
  }
  return 0;
}

double CallsPerSecond(const Profile& profile, Time from, Time to) {
  const Series& series = profile.series;
  double calls = 0;
  for (const Bin& bin : series.bins()) {
    const Time start = std::max(bin.start, profile.first);
    const Time end = std::min(bin.start + series.step(), profile.last + Duration(1));
    const Duration shared = std::min(end, to) - std::max(start, from);
    if (shared > Duration{})
      calls += (bin.all - bin.retries) * Seconds(shared) / Seconds(end - start);
  }
  return Quotient(calls, Seconds(to - from));
}

// Whether the responses show the old limit being used up, which needs no other explanation.
bool RanOutOfSameLimit(const Profile& profile, Time onset) {
  return std::any_of(profile.quotas.begin(), profile.quotas.end(), [&](const QuotaHistory& quota) {
    return quota.spells.size() == 1 && quota.most_used >= 1 && quota.spells[0].first < onset;
  });
}

}  // namespace

std::optional<Onset> FindOnset(const Report& report, const CallerStudy& study) {
  const Profile& profile = study.profile;
  const std::vector<Bin>& bins = profile.series.bins();
  const Duration step = profile.series.step();
  const Bin total = profile.series.Sum(kNoTime, Time::max());
  if (!study.caller.ratio_known || total.some < 10) return std::nullopt;
  const size_t first = OnsetBin(bins, total);
  const Time at = bins[first].first_some;
  if (first < 3 || RanOutOfSameLimit(profile, at)) return std::nullopt;

  Time end = bins[first].start;
  Duration longest_lull{};
  for (size_t i = first; i < bins.size(); ++i) {
    if (bins[i].some == 0) continue;
    longest_lull = std::max(longest_lull, bins[i].start - end);
    end = bins[i].start + step;
  }
  end = std::min(end, profile.last);
  const Bin before = profile.series.Sum(kNoTime, bins[first].start);
  const Bin after = profile.series.Sum(bins[first].start, end + Duration(1));
  // A long window that fills up also starts clean, but is then clean again for as long.
  const double clean = Seconds(at - profile.first);
  if (before.all < 100 || before.some > 0.002 * before.all || after.some < 0.01 * after.all ||
      end - at < 2 * step ||
      clean < std::max({30.0, 2 * Seconds(longest_lull), profile.longest_retry_after})) {
    return std::nullopt;
  }

  Onset onset{at, clean, CallsPerSecond(profile, profile.first, bins[first].start),
              CallsPerSecond(profile, at, end)};
  onset.accepted_after = (after.all - after.some) / Seconds(end - bins[first].start);
  onset.ratio_after = after.some / after.all;
  const bool burstier = after.peak * (1 - after.retries / after.all) > 1.5 * before.peak + 2;
  if (burstier || onset.calls_after > kUnchangedTraffic * onset.calls_before) return std::nullopt;

  // Others who call the same API may have brought the traffic.
  double all_before = 0;
  double all_after = 0;
  for (const CallerStudy& other : report.callers) {
    if (other.caller.name != study.caller.name) continue;
    all_before += CallsPerSecond(other.profile, profile.first, bins[first].start);
    all_after += CallsPerSecond(other.profile, at, end);
  }
  if (all_after > kUnchangedTraffic * all_before) return std::nullopt;
  return onset;
}

std::optional<Finding> QuotaLowered(const Report& report, const CallerStudy& study) {
  std::optional<Finding> finding;
  for (const auto find : {LimitFell, DimensionAppeared}) {
    for (const QuotaHistory& quota : study.profile.quotas) {
      if (!finding) finding = find(study, quota);
    }
  }
  if (!finding) finding = RefusalsBegan(report, study);
  if (finding) {
    finding->advice = Say("Pace this caller {}, or ask the provider for more.", finding->advice);
  }
  return finding;
}

std::optional<Finding> SharedQuota(const Report& report, const CallerStudy& study) {
  if (!study.caller.ratio_known) return std::nullopt;
  for (const QuotaHistory& quota : study.profile.quotas) {
    // The log does not say how many tokens or points a call costs.
    const bool counts_calls = quota.dimension == kDefaultLabel || Contains(quota.dimension, "req");
    const bool matters = study.caller.rate_limited > 0 || quota.most_used >= 0.5;
    // One that rises as often as it falls is several counters, or a bucket that keeps up.
    const bool counts_down = quota.rises * 3 <= quota.pairs;
    if (!counts_calls || !counts_down || !matters || quota.pairs < 20 || quota.own_spend < 10 ||
        quota.fell < 1.5 * quota.own_spend + 10) {
      continue;
    }
    std::vector<const Row*> others;
    for (const CallerStudy& other : report.callers) {
      for (const QuotaHistory& theirs : other.profile.quotas) {
        if (&other != &study && theirs.dimension == quota.dimension &&
            theirs.limit == quota.limit) {
          others.push_back(&other.caller);
        }
      }
    }
    const double others_share = 1 - quota.own_spend / quota.fell;
    Finding finding{.headline =
                        Say("something else spends {} of its quota", Percent(others_share))};
    finding.evidence =
        Say("`remaining` fell by {} while this caller spent {}. ", Amount(quota.fell),
            Amount(quota.own_spend)) +
        (others.empty() ? "The rest is not in these logs: another host or program on the same "
                          "key, unless a call costs more than one."
                        : Say("The same limit is reported to {}.", SomeNames(others)));
    finding.advice = "Give each user of the key its own, or pace them together.";
    finding.figures = {{"remaining_fell", quota.fell}, {"own_spend", quota.own_spend}};
    return finding;
  }
  return std::nullopt;
}

}  // namespace throttlewatch
