// The agent's time types, and the parsing and formatting of timestamps and durations as logs,
// headers and people write them. Here a "span" is a duration. Only Now reads the clock.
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

// A timestamp and its precision. The true time lies between `at` and `at + resolution`; for
// "10:00:07" the resolution is one second.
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

// Parses a timestamp: RFC 3339 and its common variants (such as "2027/01/02 10:00:07,120"), an HTTP
// or access-log date, or an epoch in s, ms, us or ns. A date with no zone is in local time.
std::optional<Stamp> ParseStamp(std::string_view text);

// Parses a time with no date, such as "10:00:07.120", as that time on 1 January 1970. Anything that
// follows it, such as a zone, is ignored.
std::optional<Stamp> ParseTimeOfDay(std::string_view text);

// Finds an "HH:MM:SS" near the start of a line of text, and returns it with its fraction and zone,
// and with its date if that is written year first. The result is for ParseStamp or, if it has no
// date, for ParseTimeOfDay. Empty if there is none.
std::string_view FindTime(std::string_view line);

// Seconds in one `unit`, such as "ms" or "seconds".
std::optional<double> UnitSeconds(std::string_view unit);

// Parses a duration that shows its unit, such as "31ms", "6m0s", "PT12S" or "00:00:12", into
// seconds. A bare number gives nothing.
std::optional<double> ParseSpan(std::string_view text);

// "2027-01-02T05:50:00Z", with milliseconds if there are any.
std::string FormatTime(Time time);

// Formats a duration in at most two units: "350ms", "12s", "5m", "1h30m".
std::string FormatSpan(double seconds);

}  // namespace throttlewatch
