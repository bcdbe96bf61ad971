// Findings about the shape of a caller's traffic: bursts by the clock, and bursts of seconds.
#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// A period of the clock, and the part of it that a cluster must fit in. Both are in minutes.
struct Cycle {
  size_t length;
  size_t width;
  std::string_view name;
};

// The longest first: what happens every hour also fits every half hour.
constexpr auto kCycles = std::to_array<Cycle>({
    {1440, 60, "day"},
    {60, 10, "hour"},
    {30, 4, "half hour"},
    {15, 2, "quarter hour"},
});

// A profile's slots, folded onto one cycle.
class Dial {
 public:
  Dial(const Profile& profile, const Cycle& cycle)
      : daily_(cycle.length > profile.hour.size()),
        slots_(daily_ ? std::span<const ClockSlot>(profile.day) : profile.hour),
        size_(cycle.length / slot_minutes()) {}

  bool daily() const { return daily_; }
  size_t size() const { return size_; }
  size_t slot_minutes() const { return daily_ ? Profile::kMinutesPerDaySlot : 1; }

  ClockSlot Sum(size_t from, size_t width) const {
    ClockSlot sum;
    for (size_t turn = 0; turn < slots_.size(); turn += size_) {
      int32_t periods = 0;
      for (size_t i = 0; i < width; ++i) {
        const ClockSlot& slot = slots_[(turn + from + i) % slots_.size()];
        sum.calls += slot.calls;
        sum.refused += slot.refused;
        sum.worst += slot.worst * static_cast<float>(size_) / static_cast<float>(slots_.size());
        periods = std::max(periods, slot.periods);
      }
      sum.periods += periods;
    }
    return sum;
  }

  // Its calls in these slots, as a multiple of an even share.
  double Surge(size_t from, size_t width) const {
    return Quotient(Sum(from, width).calls * Real(size_), Sum(0, size_).calls * Real(width));
  }

 private:
  bool daily_;
  std::span<const ClockSlot> slots_;
  size_t size_;
};

std::optional<Finding> ClusterOn(const Cycle& cycle, const Report& report,
                                 const CallerStudy& study) {
  const Dial dial(study.profile, cycle);
  size_t width = cycle.width / dial.slot_minutes();
  size_t from = 0;
  for (size_t i = 1; i < dial.size(); ++i) {
    if (dial.Sum(i, width).refused > dial.Sum(from, width).refused) from = i;
  }
  const double slight = 0.02 * dial.Sum(from, width).refused;
  for (; width > 1 && dial.Sum(from, 1).refused < slight; --width) from = (from + 1) % dial.size();
  while (width > 1 && dial.Sum(from + width - 1, 1).refused < slight) --width;

  const ClockSlot cluster = dial.Sum(from, width);
  const double share = cluster.refused / dial.Sum(0, dial.size()).refused;
  const double cycles = report.span_seconds() / Real(cycle.length * 60);
  const int least_periods = dial.daily() && cycles < 3 ? 2 : 3;
  if (!(share >= 0.7) || cluster.periods < least_periods || cluster.worst > 0.8 * cluster.refused ||
      (cycle.length < 60 && cluster.periods < 0.6 * cycles)) {
    return std::nullopt;
  }
  // A quota for the whole hour or day also runs out at the same time in each.
  const double surge = dial.Surge(from, width);
  if (surge < 1.5 && study.limiter.window_seconds >= 0.9 * Real(cycle.length * 60)) {
    return std::nullopt;
  }

  std::vector<const Row*> others;
  for (const CallerStudy& other : report.callers) {
    if (&other != &study && other.caller.requests >= 10 &&
        Dial(other.profile, cycle).Surge(from, width) >= 2) {
      others.push_back(&other.caller);
    }
  }
  const auto clock = [&](size_t slot) {
    const size_t minute = slot * dial.slot_minutes();
    return dial.daily() ? Say("{:02}:{:02}", minute / 60 % 24, minute % 60)
                        : Say(":{:02}", minute % 60);
  };
  Finding finding{.headline = Say("it is refused at {} every {}", clock(from), cycle.name)};
  finding.evidence = Say("{} of its refusals fall between {} and {}, on {} occasions.",
                         Percent(share), clock(from), clock(from + width), cluster.periods);
  if (surge >= 1.5) finding.evidence += Say(" Its traffic then is {:.1f} times its mean.", surge);
  finding.evidence += others.empty() ? " No other caller in these logs peaks then."
                                     : Say(" It collides with {}.", SomeNames(others));
  finding.advice = Say("Stagger the jobs' start times, or queue the work and pace it {}.",
                       PaceAdvice(study, "evenly"));
  finding.figures = {{"share_of_refusals", share},
                     {"cycle_minutes", Real(cycle.length)},
                     {"start_minute", Real(from * dial.slot_minutes())},
                     {"occasions", Real(cluster.periods)}};
  return finding;
}

// An excerpt from its first second with a refusal to its last. Rates are a second.
struct Burstiness {
  int bursts = 0;
  double mean = 0;       // with each refused call counted once, however often it was retried
  double in_bursts = 0;  // the mean of the seconds with a refusal
  double accepted_in_bursts = 0;
  double peak = 0;
};

Burstiness MeasureBursts(const CallerStudy& study) {
  using std::chrono::seconds;
  const auto second_of = [](const TimedAttempt& attempt) {
    return std::chrono::floor<seconds>(attempt.at);
  };
  Burstiness found;
  Share so_far;
  Share to_last_burst;  // up to its start, so that each burst is counted with one lull
  Share refusing;
  double refusing_seconds = 0;
  Time first = kNoTime;
  Time last_burst = kNoTime;
  Time last = kNoTime;
  for (auto at = study.attempts.begin(); at != study.attempts.end();) {
    const Time second = second_of(*at);
    Share now;
    for (; at != study.attempts.end() && second_of(*at) == second; ++at) {
      now = {now.all + 1, now.some + (at->refused ? 1 : 0)};
    }
    if (now.some > 0) {
      if (first == kNoTime) first = second;
      if (second - last > seconds(2)) {
        ++found.bursts;
        last_burst = second;
        to_last_burst = so_far;
      }
      last = second;
      refusing = {refusing.all + now.all, refusing.some + now.some};
      ++refusing_seconds;
    }
    if (first != kNoTime) so_far = {so_far.all + now.all, so_far.some + now.some};
    found.peak = std::max(found.peak, now.all);
  }
  const double retried =
      std::min(1.0, Real(study.caller.retries) / Real(study.caller.rate_limited));
  found.mean =
      Quotient(to_last_burst.all - retried * to_last_burst.some, Seconds(last_burst - first));
  found.in_bursts = Quotient(refusing.all, refusing_seconds);
  found.accepted_in_bursts = Quotient(refusing.all - refusing.some, refusing_seconds);
  return found;
}

}  // namespace

std::optional<Finding> ScheduledBurst(const Report& report, const CallerStudy& study) {
  if (study.caller.rate_limited < 10) return std::nullopt;
  for (const Cycle& cycle : kCycles) {
    if (report.span_seconds() < 0.9 * Real(cycle.length * 60)) continue;
    if (auto finding = ClusterOn(cycle, report, study)) return finding;
  }
  return std::nullopt;
}

std::optional<Finding> ShortBursts(const Report& report, const CallerStudy& study) {
  if (study.caller.rate_limited < 10 || !study.caller.ratio_known || study.profile.sampled ||
      IsRefusedForTokens(study) || study.limiter_is_pools) {
    return std::nullopt;
  }
  const Burstiness found = MeasureBursts(study);
  const double limit = study.limiter.limit / study.limiter.window_seconds;
  // With no limiter identified, what got through during the bursts shows that there is room.
  const bool has_room = Known(limit) ? found.mean < 0.85 * limit && found.peak > limit
                                     : found.in_bursts >= 4 * found.mean + 3 &&
                                           found.accepted_in_bursts >= 1.5 * found.mean;
  if (found.bursts < 3 || !has_room || ScheduledBurst(report, study)) return std::nullopt;

  Finding finding{.headline = "its mean rate is under the limit, but its bursts are over it"};
  finding.evidence = Say(
      "It averages {}, {}, but reaches {}. It was refused in {} separate bursts.", Pace(found.mean),
      Known(limit) ? "against a limit of " + Pace(limit)
                   : Say("and {} got through while it was refused", Pace(found.accepted_in_bursts)),
      Pace(found.peak), found.bursts);
  finding.advice = Say("Pace it {} with a limiter in the client; it needs no more quota.",
                       PaceAdvice(study, "evenly"));
  finding.figures = {{"mean_per_second", found.mean},
                     {"peak_per_second", found.peak},
                     {"limit_per_second", limit}};
  return finding;
}

}  // namespace throttlewatch
