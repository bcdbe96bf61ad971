#include "offline/check/unit_guess.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <span>

#include "common/text.h"
#include "common/time.h"
#include "offline/check/line_keys.h"

namespace throttlewatch {
namespace {

struct Unit {
  std::string_view name;
  double per_second;
};

constexpr auto kUnits = std::to_array<Unit>({{"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}});

// What is believable, in seconds. The ranges are wide enough to overlap for neighbouring units, so
// that a doubtful case is left to the user.
struct BelievableRange {
  double least_median;
  double most_median;
  double most;
};

constexpr BelievableRange kCallRange = {0.001, 120, 3600};
constexpr BelievableRange kWaitRange = {0.1, 86'400, 86'400};
// Durations such as 31 and 117 are not seconds, but 1, 2 and 3 may well be.
constexpr double kMostWholeSeconds = 10;
// A logger's usual unit is trusted only if it makes the median call no longer than this many
// seconds, because the program may have converted the duration itself.
constexpr double kLongestEverydayCall = 30;
// A line's start and end times also cover some work around the call, so they may differ from its
// duration by this factor. Units differ by far more.
constexpr double kTimesMayDifferBy = 3;
constexpr size_t kLinesToReadTimesFrom = 50;

struct LoggerUnit {
  std::string_view logger;
  std::array<std::string_view, 3> marks;  // all of these are on its lines
  std::string_view unit;
};

constexpr auto kLoggerUnits = std::to_array<LoggerUnit>({
    {"Caddy", {R"("logger":"http.log.access)"}, "s"},
    {"Envoy", {R"("response_flags":)"}, "ms"},
    {"Traefik", {R"("DownstreamStatus":)"}, "ns"},
    {"Go's zap", {R"({"level":")", R"("ts":)", R"("caller":)"}, "s"},
    {"Go's slog", {R"({"time":")", R"(","level":")", R"(","msg":")"}, "ns"},
    {"Go's zerolog", {R"({"level":")", R"("time":)", R"("message":)"}, "ms"},
});

// The seconds between a line's start and end keys, if it has both.
double SpanOfOwnTimes(std::string_view line) {
  std::optional<Stamp> start;
  std::optional<Stamp> end;
  for (const LineKey& key : ListKeys(line)) {
    if (!start && Contains(key.name, "start")) start = ParseStamp(key.value);
    if (!end && (Contains(key.name, "end") || Contains(key.name, "finish"))) {
      end = ParseStamp(key.value);
    }
  }
  return start && end ? Seconds(end->at - start->at) : 0;
}

bool AgreesWithOwnTimes(const Unit& unit, std::span<const BareNumber> numbers) {
  numbers = numbers.first(std::min(numbers.size(), kLinesToReadTimesFrom));
  const auto agreeing = std::count_if(numbers.begin(), numbers.end(), [&](const BareNumber& n) {
    const double span = SpanOfOwnTimes(n.line);
    const double seconds = n.value / unit.per_second;
    return seconds < span * kTimesMayDifferBy && span < seconds * kTimesMayDifferBy;
  });
  return static_cast<size_t>(agreeing) * 2 > numbers.size();
}

bool AllLinesHave(std::span<const BareNumber> numbers, std::string_view text) {
  return std::all_of(numbers.begin(), numbers.end(),
                     [&](const BareNumber& number) { return Contains(number.line, text); });
}

bool AreWholeSeconds(const Unit& unit, std::span<const BareNumber> numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [&](const BareNumber& number) {
    return std::fmod(number.value, unit.per_second) == 0;
  });
}

std::vector<Unit> BelievableUnits(Field field, std::span<const BareNumber> numbers, double median,
                                  double largest) {
  const BelievableRange& range = field == Field::kDuration ? kCallRange : kWaitRange;
  std::vector<Unit> units;
  for (const Unit& unit : kUnits) {
    const double typical = median / unit.per_second;
    const bool is_too_coarse = field == Field::kDuration && unit.per_second == 1 &&
                               median > kMostWholeSeconds && AreWholeSeconds(unit, numbers);
    if (typical >= range.least_median && typical <= range.most_median &&
        largest / unit.per_second <= range.most && !is_too_coarse) {
      units.push_back(unit);
    }
  }
  return units;
}

}  // namespace

UnitGuess GuessUnit(Field field, std::string_view key, const std::vector<BareNumber>& numbers) {
  assert(!numbers.empty());
  // Zero is the same in every unit.
  std::vector<double> values;
  for (const BareNumber& number : numbers) {
    if (number.value > 0) values.push_back(number.value);
  }
  if (values.empty()) values.push_back(0);
  std::sort(values.begin(), values.end());
  const double median = values[values.size() / 2];
  const auto decided = [&](std::string_view unit, std::string reason) {
    return UnitGuess{{unit}, std::move(reason), median};
  };

  for (const Unit& unit : kUnits) {
    if (field == Field::kDuration && AgreesWithOwnTimes(unit, numbers)) {
      return decided(unit.name, "that agrees with the lines' own start and end times");
    }
    // Serilog's template: "Called {Api} in {Elapsed} ms".
    if (AllLinesHave(numbers, fmt::format("{{{}}} {}\"", key, unit.name))) {
      return decided(unit.name, "the message's template says so");
    }
  }
  const std::vector<Unit> believable = BelievableUnits(field, numbers, median, values.back());
  if (believable.size() == 1) {
    return decided(believable.front().name, "no other unit makes the sampled values believable");
  }
  for (const LoggerUnit& logger : kLoggerUnits) {
    const bool is_everyday = std::any_of(believable.begin(), believable.end(), [&](const Unit& u) {
      return u.name == logger.unit &&
             (field != Field::kDuration || median / u.per_second <= kLongestEverydayCall);
    });
    const auto is_there = [&](std::string_view mark) { return AllLinesHave(numbers, mark); };
    if (is_everyday && std::all_of(logger.marks.begin(), logger.marks.end(), is_there)) {
      return decided(
          logger.unit,
          fmt::format("the lines look like those of {}, which writes that unit", logger.logger));
    }
  }
  // Retry-After is sent in whole seconds, so 12000 is far more likely 12 seconds than 200 minutes.
  if (field == Field::kRetryAfter && !believable.empty() &&
      AreWholeSeconds(believable.back(), numbers)) {
    return decided(believable.back().name, "every sampled value is then a whole number of seconds");
  }
  UnitGuess guess{.median = median};
  for (const Unit& unit : believable.empty() ? std::span<const Unit>(kUnits) : believable) {
    guess.choices.push_back(unit.name);
  }
  return guess;
}

}  // namespace throttlewatch
