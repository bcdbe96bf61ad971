// Finds the moment when refusals began, for a cut that no response announced.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

constexpr double kUnchangedTraffic = 1.15;

// After a lull this long, a few more refusals are not part of the same trouble.
constexpr Duration kLongestLull = std::chrono::minutes(10);
constexpr double kShareOfOneIncident = 0.9;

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
    return quota.limits.spells.empty() && quota.most_used >= 1 && quota.first_seen < onset;
  });
}

}  // namespace

std::optional<Onset> FindOnset(const Report& report, const CallerStudy& study) {
  const Profile& profile = study.profile;
  const std::vector<Bin>& bins = profile.series.bins();
  const Duration step = profile.series.step();
  const Bin total = profile.series.Sum(kNoTime, Time::max());
  // The same calls with longer texts use up an unchanged quota of tokens.
  if (!study.caller.ratio_known || total.some < 10 || IsRefusedForTokens(study))
    return std::nullopt;
  const size_t first = OnsetBin(bins, total);
  const Time at = bins[first].first_some;
  if (first < 3 || RanOutOfSameLimit(profile, at)) return std::nullopt;

  Time end = bins[first].start;
  Duration longest_lull{};
  double refused = 0;
  for (size_t i = first; i < bins.size(); ++i) {
    if (bins[i].some == 0) continue;
    if (bins[i].start - end > kLongestLull && refused >= kShareOfOneIncident * total.some) break;
    refused += bins[i].some;
    longest_lull = std::max(longest_lull, bins[i].start - end);
    end = bins[i].start + step;
  }
  end = std::min(end, profile.last);
  const Bin before = profile.series.Sum(kNoTime, bins[first].start);
  const Bin after = profile.series.Sum(bins[first].start, end == profile.last ? Time::max() : end);
  // A long window that fills up also starts clean, but is then clean again for as long.
  const double clean = Seconds(at - profile.first);
  if (before.all < 100 || before.some > 0.002 * before.all || after.some < 0.01 * after.all ||
      end - at < 2 * step ||
      clean < std::max({30.0, 2 * Seconds(longest_lull), profile.longest_retry_after})) {
    return std::nullopt;
  }

  Onset onset{at, profile.last - end > kLongestLull ? end : kNoTime, clean,
              CallsPerSecond(profile, profile.first, bins[first].start),
              CallsPerSecond(profile, at, end)};
  onset.accepted_after = (after.all - after.some) / Seconds(end - bins[first].start);
  onset.ratio_after = after.some / after.all;
  const bool burstier = after.peak * (1 - after.retries / after.all) > 1.5 * before.peak + 2;
  if (burstier || onset.calls_after > kUnchangedTraffic * onset.calls_before) return std::nullopt;

  // Others who call the same API, or use the same key, may have brought the traffic.
  double all_before = 0;
  double all_after = 0;
  for (const CallerStudy& other : report.callers) {
    if (other.caller.name != study.caller.name && other.pool != study.pool) continue;
    all_before += CallsPerSecond(other.profile, profile.first, bins[first].start);
    all_after += CallsPerSecond(other.profile, at, end);
  }
  if (all_after > kUnchangedTraffic * all_before) return std::nullopt;
  return onset;
}

}  // namespace throttlewatch
