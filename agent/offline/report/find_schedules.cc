// The finding that a caller is refused at the same time of every day, hour, half hour or quarter
// hour, which points to a scheduled job. The profile counts refusals by the minute of the hour and
// by the time of day. This looks in those counts for a short part of a cycle that holds most of
// them.
//
// The thresholds are judgements. Looser ones would find weaker schedules, but would also take more
// coincidences for one.
#include <cassert>

#include "offline/print/words.h"
#include "offline/report/findings.h"

namespace throttlewatch {
namespace {

// A period of the clock at which jobs are commonly scheduled.
struct Cycle {
  double seconds() const { return Real(minutes * kSecondsPerMinute); }

  size_t minutes;
  size_t cluster_minutes;  // the refusals must fall within this much of it
  std::string_view name;
};

// The longest comes first, because what happens every hour also fits every half hour.
constexpr auto kCycles = std::to_array<Cycle>({
    {kMinutesPerDay, kMinutesPerHour, "day"},
    {kMinutesPerHour, 10, "hour"},
    {30, 4, "half hour"},
    {15, 2, "quarter hour"},
});

// A log or a window counts as a whole cycle long from this share of one, since neither is exact.
constexpr double kNearlyWholeCycle = 0.9;

// From this multiple of its mean rate, a caller's traffic counts as a surge.
constexpr double kSmallestSurge = 1.5;

// A profile's clock slots, seen as one cycle. For a cycle of a quarter hour, slot 2 is the sum of
// the minutes :02, :17, :32 and :47.
class CycleSlots {
 public:
  CycleSlots(const Profile& profile, const Cycle& cycle)
      : daily_(cycle.minutes > profile.hour.size()),
        slots_(daily_ ? std::span<const ClockSlot>(profile.day) : profile.hour),
        size_(cycle.minutes / slot_minutes()) {}

  size_t size() const { return size_; }
  size_t slot_minutes() const { return daily_ ? Profile::kMinutesPerDaySlot : 1; }

  // The total of `width` slots, over every repeat of the cycle in the hour. `worst` is averaged
  // over the repeats, and `periods` is the number of cycles in which the slots had refusals.
  ClockSlot Sum(size_t from, size_t width) const {
    ClockSlot sum;
    for (size_t repeat = 0; repeat < slots_.size(); repeat += size_) {
      int32_t periods = 0;
      for (size_t i = 0; i < width; ++i) {
        const ClockSlot& slot = slots_[(repeat + from + i) % slots_.size()];
        sum.calls += slot.calls;
        sum.refused += slot.refused;
        sum.worst += slot.worst * static_cast<float>(size_) / static_cast<float>(slots_.size());
        periods = std::max(periods, slot.periods);
      }
      sum.periods += periods;
    }
    return sum;
  }

  // The rate of calls in these slots, as a multiple of the mean rate over the whole cycle.
  double Surge(size_t from, size_t width) const {
    return Quotient(Sum(from, width).calls * Real(size_), Sum(0, size_).calls * Real(width));
  }

 private:
  bool daily_;
  std::span<const ClockSlot> slots_;
  size_t size_;
};

// Consecutive slots of a cycle, which may wrap around its end.
struct SlotRange {
  size_t from;
  size_t width;
};

// The `width` slots that have the most refusals, less any at the ends that have almost none.
SlotRange MostRefusedSlots(const CycleSlots& slots, size_t width) {
  // An end slot is dropped if it has under this share of them, so that the times shown are the
  // job's.
  constexpr double kNegligibleShare = 0.02;
  assert(width > 0 && width <= slots.size());
  size_t from = 0;
  for (size_t i = 1; i < slots.size(); ++i) {
    if (slots.Sum(i, width).refused > slots.Sum(from, width).refused) from = i;
  }
  const double negligible = kNegligibleShare * slots.Sum(from, width).refused;
  for (; width > 1 && slots.Sum(from, 1).refused < negligible; --width)
    from = (from + 1) % slots.size();
  while (width > 1 && slots.Sum(from + width - 1, 1).refused < negligible) --width;
  return {from, width};
}

// Whether the refusals in `cluster` came back in cycle after cycle, and were not one incident.
bool Recurs(const ClockSlot& cluster, const Cycle& cycle, double cycles_in_log) {
  // Twice may be a coincidence, but a log of under three days cannot show a daily job more often.
  constexpr int kFewestOccasions = 3;
  constexpr int kFewestDaysInShortLog = 2;
  // If one occasion has more than this share of the refusals, it was an incident.
  constexpr double kLargestShareOfOneOccasion = 0.8;
  // A log has so many cycles of under an hour that three can match by chance, so most of them must.
  constexpr double kLeastShareOfShortCycles = 0.6;
  const bool is_short_log = cycle.minutes == kMinutesPerDay && cycles_in_log < kFewestOccasions;
  if (cluster.periods < (is_short_log ? kFewestDaysInShortLog : kFewestOccasions)) return false;
  if (cluster.worst > kLargestShareOfOneOccasion * cluster.refused) return false;
  return cycle.minutes >= kMinutesPerHour ||
         cluster.periods >= kLeastShareOfShortCycles * cycles_in_log;
}

// The other callers whose traffic peaks in the same slots.
std::vector<const Row*> CollidingCallers(const Report& report, const CallerAnalysis& analysis,
                                         const Cycle& cycle, SlotRange range) {
  // Naming another service asks for more than kSmallestSurge, and for more than a handful of
  // requests.
  constexpr double kSmallestSurgeOfOthers = 2;
  constexpr uint64_t kFewestRequestsOfOthers = 10;
  std::vector<const Row*> others;
  for (const CallerAnalysis& other : report.callers) {
    if (&other != &analysis && other.caller.requests >= kFewestRequestsOfOthers &&
        CycleSlots(other.profile, cycle).Surge(range.from, range.width) >= kSmallestSurgeOfOthers) {
      others.push_back(&other.caller);
    }
  }
  return others;
}

// The part of a cycle in which a caller is refused.
struct RefusalSchedule {
  Cycle cycle;
  size_t start_minute;  // from the start of the cycle
  size_t end_minute;    // may lie beyond the cycle's end
  double share_of_refusals;
  int32_t occasions;
  double surge;  // the caller's traffic then, as a multiple of its mean
  std::vector<const Row*> colliding;
};

std::optional<RefusalSchedule> MeasureSchedule(const Report& report, const CallerAnalysis& analysis,
                                               const Cycle& cycle) {
  // A cluster is at most a sixth of its cycle, so this is over four times its even share.
  constexpr double kLeastShareOfRefusals = 0.7;
  if (report.span_seconds() < kNearlyWholeCycle * cycle.seconds()) return std::nullopt;
  const CycleSlots slots(analysis.profile, cycle);
  const SlotRange range = MostRefusedSlots(slots, cycle.cluster_minutes / slots.slot_minutes());
  const ClockSlot cluster = slots.Sum(range.from, range.width);
  const double share = cluster.refused / slots.Sum(0, slots.size()).refused;
  if (!(share >= kLeastShareOfRefusals) ||
      !Recurs(cluster, cycle, report.span_seconds() / cycle.seconds())) {
    return std::nullopt;
  }
  // Under steady traffic, a quota for the whole hour or day also runs out at the same time in each.
  const double surge = slots.Surge(range.from, range.width);
  if (surge < kSmallestSurge &&
      analysis.limiter.window_seconds >= kNearlyWholeCycle * cycle.seconds()) {
    return std::nullopt;
  }
  return RefusalSchedule{.cycle = cycle,
                         .start_minute = range.from * slots.slot_minutes(),
                         .end_minute = (range.from + range.width) * slots.slot_minutes(),
                         .share_of_refusals = share,
                         .occasions = cluster.periods,
                         .surge = surge,
                         .colliding = CollidingCallers(report, analysis, cycle, range)};
}

// "02:30" in a day, and ":30" in a shorter cycle.
std::string ClockWords(const Cycle& cycle, size_t minute) {
  const std::string past_hour = Say(":{:02}", minute % kMinutesPerHour);
  return cycle.minutes == kMinutesPerDay
             ? Say("{:02}{}", minute / kMinutesPerHour % kHoursPerDay, past_hour)
             : past_hour;
}

Finding DescribeSchedule(const CallerAnalysis& analysis, const RefusalSchedule& schedule) {
  const std::string start = ClockWords(schedule.cycle, schedule.start_minute);
  Finding finding{.headline = Say("it is refused at {} every {}", start, schedule.cycle.name)};
  finding.evidence = Say("{} of its refusals fall between {} and {}, on {} occasions.",
                         Percent(schedule.share_of_refusals), start,
                         ClockWords(schedule.cycle, schedule.end_minute), schedule.occasions);
  if (schedule.surge >= kSmallestSurge)
    finding.evidence += Say(" Its traffic then is {:.1f} times its mean.", schedule.surge);
  finding.evidence += schedule.colliding.empty()
                          ? " No other caller in these logs peaks then."
                          : Say(" It collides with {}.", SomeNames(schedule.colliding));
  finding.advice = Say("Stagger the jobs' start times, or queue the work and pace it {}.",
                       PaceAdvice(analysis, "evenly"));
  finding.figures = {{"share_of_refusals", schedule.share_of_refusals},
                     {"cycle_minutes", Real(schedule.cycle.minutes)},
                     {"start_minute", Real(schedule.start_minute)},
                     {"occasions", Real(schedule.occasions)}};
  return finding;
}

}  // namespace

std::optional<Finding> ScheduledBurst(const Report& report, const CallerAnalysis& analysis) {
  if (analysis.caller.rate_limited < kFewestRefusalsForAPattern) return std::nullopt;
  for (const Cycle& cycle : kCycles) {
    if (const auto schedule = MeasureSchedule(report, analysis, cycle))
      return DescribeSchedule(analysis, *schedule);
  }
  return std::nullopt;
}

}  // namespace throttlewatch
