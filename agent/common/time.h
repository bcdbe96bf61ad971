// Moments and spans, and the ways that logs, headers and people write them. Pure functions.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace throttlewatch {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

// Stands for "never" and "not known".
inline constexpr Time kNoTime{};

// A moment as a log wrote it: the true one lies within `resolution` after `at`.
struct Stamp {
  Time at = kNoTime;
  Duration resolution{};
};

inline double Seconds(Duration span) { return std::chrono::duration<double>(span).count(); }
inline double EpochSeconds(Time time) { return Seconds(time.time_since_epoch()); }

// Saturates at 1,000 years, so that sums of a log's values cannot overflow.
Duration FromSeconds(double seconds);

// The system clock. Only code at the edge of the program calls this; the rest is told the time.
Time Now();

// RFC 3339 and its usual bends, HTTP and access-log dates, and epochs in s, ms, us or ns.
// No zone means local time.
std::optional<Stamp> ParseStamp(std::string_view text);

// "10:00:07.120", as that time on the first day of the epoch. A zone after it is not applied.
std::optional<Stamp> ParseTimeOfDay(std::string_view text);

// The time near the start of a line of text, with its date if that is in ISO order. Either
// ParseStamp or ParseTimeOfDay reads it. Empty if there is none.
std::string_view FindTime(std::string_view line);

// Seconds in one `unit`, such as "ms" or "seconds".
std::optional<double> UnitSeconds(std::string_view unit);

// Seconds in a span that names its unit: "31ms", "6m0s", "PT12S", "00:00:12".
std::optional<double> ParseSpan(std::string_view text);

// "2027-01-02T05:50:00Z", with milliseconds if there are any.
std::string FormatTime(Time time);

// The two largest units: "350ms", "12s", "5m", "1h30m".
std::string FormatSpan(double seconds);

}  // namespace throttlewatch
