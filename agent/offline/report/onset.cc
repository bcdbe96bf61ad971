// The thresholds here are judgements. Looser ones would find smaller cuts, but would more often
// blame the provider for refusals that the caller's own traffic caused.
#include "offline/report/onset.h"

#include <cassert>

#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// Traffic counts as unchanged up to this multiple of what it was, since no rate is quite steady.
constexpr double kUnchangedTraffic = 1.15;

// An incident is over once nothing has been refused for this long, provided that it already holds
// this share of all the refusals. That keeps a few stray refusals hours later from extending it.
constexpr Duration kLongestLull = std::chrono::minutes(10);
constexpr double kShareOfOneIncident = 0.9;

// A stretch of refusals, and the caller's traffic before and during it.
struct RefusalPeriod {
  Time first_bin_start;
  Time first_refusal;
  Time end;
  Duration longest_lull{};  // with no refusal, between `first_refusal` and `end`
  Bin before;
  Bin during;
};

// The index of the bin in which the refusals begin in earnest, passing over stray ones before it.
size_t OnsetBin(const std::vector<Bin>& bins, const Bin& total) {
  // Refusals are no longer strays once they are this share of a bin's requests and go on into the
  // next bin, or once they add up to this share of all the refusals in the log.
  constexpr double kNoticeableRatio = 0.005;
  constexpr double kLargestShareOfStrays = 0.02;
  Bin before;
  for (size_t i = 0; i < bins.size(); ++i) {
    const bool noticeable = bins[i].some > kNoticeableRatio * bins[i].all;
    const bool sustained = i + 1 < bins.size() && bins[i + 1].some > 0;
    const bool too_many = before.some + bins[i].some > kLargestShareOfStrays * total.some;
    if (too_many || (noticeable && sustained)) return i;
    before.Add(bins[i]);
  }
  return 0;
}

// The period that begins in the bin with index `first`. `refusals` is the number in the whole log.
RefusalPeriod MeasureRefusalPeriod(const Profile& profile, size_t first, double refusals) {
  const Series& series = profile.series;
  const std::vector<Bin>& bins = series.bins();
  assert(first < bins.size());
  const Time start = bins[first].start;
  RefusalPeriod period{start, bins[first].first_some, start};
  double refused = 0;
  for (size_t i = first; i < bins.size(); ++i) {
    if (bins[i].some == 0) continue;
    const Duration lull = bins[i].start - period.end;
    if (lull > kLongestLull && refused >= kShareOfOneIncident * refusals) break;
    refused += bins[i].some;
    period.longest_lull = std::max(period.longest_lull, lull);
    period.end = bins[i].start + series.step();
  }
  period.end = std::min(period.end, profile.last);
  period.before = series.Sum(kNoTime, start);
  period.during = series.Sum(start, period.end == profile.last ? Time::max() : period.end);
  return period;
}

// Whether a long enough time with almost no refusals was followed by a lasting time with many.
bool IsClearChange(const Profile& profile, const RefusalPeriod& period) {
  // The ratio must rise at least fivefold, from a level that had enough requests to show it.
  constexpr double kFewestRequestsBefore = 100;
  constexpr double kHighestRatioBefore = 0.002;
  constexpr double kLowestRatioDuring = 0.01;
  // Refusals that are over within two bins may be one burst.
  constexpr int kFewestBinsDuring = 2;
  // An unchanged limit also starts clean, until its window has filled. But it is then clean again
  // in every window, so the first clean time must be well over any later one, and over any
  // Retry-After.
  constexpr double kShortestCleanSeconds = 30;
  constexpr double kTimesLongestLull = 2;
  const double clean_seconds_needed =
      std::max({kShortestCleanSeconds, kTimesLongestLull * Seconds(period.longest_lull),
                profile.longest_retry_after});
  return period.before.all >= kFewestRequestsBefore &&
         period.before.some <= kHighestRatioBefore * period.before.all &&
         period.during.some >= kLowestRatioDuring * period.during.all &&
         period.end - period.first_refusal >= kFewestBinsDuring * profile.series.step() &&
         Seconds(period.first_refusal - profile.first) >= clean_seconds_needed;
}

// Whether the busiest second, not counting retries, grew by enough to explain the refusals.
bool BecameBurstier(const RefusalPeriod& period) {
  // A peak is noisier than a mean, and more so when it is only a few requests.
  constexpr double kTimesPeakBefore = 1.5;
  constexpr double kSpareRequests = 2;
  const Bin& during = period.during;
  return during.peak * (1 - during.retries / during.all) >
         kTimesPeakBefore * period.before.peak + kSpareRequests;
}

// A bin that lies partly between `from` and `to` counts in proportion.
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

// Whether the traffic grew among all who call the same API or share the caller's pool.
bool SharedTrafficGrew(const Report& report, const CallerAnalysis& analysis,
                       const RefusalPeriod& period) {
  double before = 0;
  double after = 0;
  for (const CallerAnalysis& other : report.callers) {
    if (other.caller.name != analysis.caller.name && other.pool != analysis.pool) continue;
    before += CallsPerSecond(other.profile, analysis.profile.first, period.first_bin_start);
    after += CallsPerSecond(other.profile, period.first_refusal, period.end);
  }
  return after > kUnchangedTraffic * before;
}

// Whether the responses show an unchanged limit being used up, which needs no other explanation.
bool RanOutOfSameLimit(const Profile& profile, Time onset) {
  return std::any_of(profile.quotas.begin(), profile.quotas.end(), [&](const QuotaHistory& quota) {
    return quota.limits.spells.empty() && quota.most_used >= 1 && quota.first_seen < onset;
  });
}

}  // namespace

std::optional<Onset> FindOnset(const Report& report, const CallerAnalysis& analysis) {
  // Fewer bins than this before the onset say too little about the usual traffic.
  constexpr size_t kFewestBinsBefore = 3;
  const Profile& profile = analysis.profile;
  const Bin total = profile.series.Sum(kNoTime, Time::max());
  if (!analysis.caller.ratio_known || total.some < kFewestRefusalsForAPattern) return std::nullopt;
  // The same number of calls can use up an unchanged quota of tokens, if their texts grow longer.
  if (IsRefusedForTokens(analysis)) return std::nullopt;
  const size_t first = OnsetBin(profile.series.bins(), total);
  if (first < kFewestBinsBefore) return std::nullopt;

  const RefusalPeriod period = MeasureRefusalPeriod(profile, first, total.some);
  if (RanOutOfSameLimit(profile, period.first_refusal) || !IsClearChange(profile, period))
    return std::nullopt;

  const Bin& during = period.during;
  const Onset onset{
      .at = period.first_refusal,
      .ended = profile.last - period.end > kLongestLull ? period.end : kNoTime,
      .clean_seconds = Seconds(period.first_refusal - profile.first),
      .calls_before = CallsPerSecond(profile, profile.first, period.first_bin_start),
      .calls_after = CallsPerSecond(profile, period.first_refusal, period.end),
      .accepted_after = (during.all - during.some) / Seconds(period.end - period.first_bin_start),
      .ratio_after = during.some / during.all};
  const bool own_traffic_grew = onset.calls_after > kUnchangedTraffic * onset.calls_before;
  if (own_traffic_grew || BecameBurstier(period) || SharedTrafficGrew(report, analysis, period))
    return std::nullopt;
  return onset;
}

}  // namespace throttlewatch
