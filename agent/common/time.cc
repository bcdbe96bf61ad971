#include "common/time.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "common/number.h"

namespace throttlewatch {
namespace {

namespace chrono = std::chrono;

// Reads a date from left to right. Once a step fails, ok() stays false.
class DateCursor {
 public:
  explicit DateCursor(std::string_view text) : rest_(text) {}

  bool ok() const { return ok_; }
  bool AtEnd() const { return rest_.empty(); }
  bool AtDigit() const { return !rest_.empty() && IsDigit(rest_.front()); }

  template <size_t kCount>
  int Digits() {
    if (rest_.size() < kCount) {
      ok_ = false;
      return 0;
    }
    int value = 0;
    for (size_t i = 0; i < kCount; ++i) {
      ok_ = ok_ && IsDigit(rest_[i]);
      value = value * 10 + (rest_[i] - '0');
    }
    rest_.remove_prefix(kCount);
    return value;
  }

  bool Skip(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool Skip(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  void Require(bool condition) { ok_ = ok_ && condition; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// The local zone's offset from UTC at a local time. mktime rereads the zone's file on each call, so
// the answer is cached for the quarter of an hour that the time falls in.
Duration LocalOffset(Time wall_clock) {
  using Quarter = chrono::duration<int64_t, std::ratio<900>>;
  thread_local Time last_quarter = kNoTime;
  thread_local Duration last_offset{};
  const Time quarter = chrono::floor<Quarter>(wall_clock);
  if (quarter != last_quarter) {
    const auto as_utc = static_cast<std::time_t>(EpochSeconds(quarter));
    std::tm parts{};
    gmtime_r(&as_utc, &parts);
    parts.tm_isdst = -1;
    last_offset = chrono::seconds(as_utc - std::mktime(&parts));
    last_quarter = quarter;
  }
  return last_offset;
}

// Reads the zone after a time and returns its offset from UTC. With no zone, that is the local one.
Duration ReadZone(DateCursor& in, Time wall_clock) {
  in.Skip(' ');
  if (in.AtEnd()) return LocalOffset(wall_clock);
  if (in.Skip('Z') || in.Skip('z')) return {};
  // An offset may follow the name, as in "GMT+0800" and "UTC-5".
  const bool is_named = in.Skip("UTC") || in.Skip("UT") || in.Skip("GMT");
  const bool west = in.Skip('-');
  const bool has_offset = west || in.Skip('+');
  if (is_named && !has_offset) return {};
  in.Require(has_offset);
  int hours = in.Digits<1>();
  if (!is_named || in.AtDigit()) hours = hours * 10 + in.Digits<1>();
  Duration offset = chrono::hours(hours);
  in.Skip(':');
  if (in.AtDigit()) offset += chrono::minutes(in.Digits<2>());
  return west ? -offset : offset;
}

// Reads "HH:MM", with optional seconds and fraction, adds it to `stamp` and sets the resolution.
void AddTimeOfDay(DateCursor& in, Stamp& stamp) {
  stamp.at += chrono::hours(in.Digits<2>());
  in.Require(in.Skip(':'));
  stamp.at += chrono::minutes(in.Digits<2>());
  stamp.resolution = chrono::minutes(1);
  if (in.Skip(':')) {
    stamp.at += chrono::seconds(in.Digits<2>());
    stamp.resolution = chrono::seconds(1);
  }
  if (in.Skip('.') || in.Skip(',')) {
    while (in.AtDigit()) {
      stamp.resolution /= 10;
      stamp.at += stamp.resolution * in.Digits<1>();
    }
  }
}

// Whether the start of `text` matches `shape`, in which '0' stands for any digit and '-' for either
// '-' or '/'. For example, "2027/01/02" has the shape "0000-00-00".
bool HasShape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char c) {
           return wanted == '0' ? IsDigit(c) : c == wanted || (wanted == '-' && c == '/');
         });
}

// How many characters at the start of `text` are a fraction of a second and a zone.
size_t FractionAndZoneSize(std::string_view text) {
  size_t size = 0;
  if (HasShape(text, ".0") || HasShape(text, ",0")) {
    size =
        static_cast<size_t>(std::find_if_not(text.begin() + 1, text.end(), IsDigit) - text.begin());
  }
  if (text.substr(size).starts_with('Z')) return size + 1;
  const size_t sign = size + (text.substr(size).starts_with(' ') ? 1 : 0);
  if (HasShape(text.substr(sign), "+0") || HasShape(text.substr(sign), "-0")) {
    for (const std::string_view offset : {"00:00", "0000"}) {
      if (HasShape(text.substr(sign + 1), offset)) return sign + 1 + offset.size();
    }
  }
  if (!text.substr(size).starts_with(" UTC") && !text.substr(size).starts_with(" GMT")) return size;
  size += std::string_view(" UTC").size();
  for (const std::string_view offset :
       {"+00:00", "-00:00", "+0000", "-0000", "+00", "-00", "+0", "-0"}) {
    if (HasShape(text.substr(size), offset)) return size + offset.size();
  }
  return size;
}

[[gnu::flatten]] std::optional<Stamp> ParseIsoDate(std::string_view text) {
  DateCursor in(text);
  const chrono::year year(in.Digits<4>());
  in.Require(in.Skip('-') || in.Skip('/'));
  const chrono::month month(static_cast<unsigned>(in.Digits<2>()));
  in.Require(in.Skip('-') || in.Skip('/'));
  const auto date = year / month / in.Digits<2>();
  if (!in.ok() || !date.ok()) return std::nullopt;

  Stamp stamp{chrono::sys_days(date), chrono::days(1)};
  if (in.Skip('T') || in.Skip(' ') || in.Skip('t')) AddTimeOfDay(in, stamp);
  stamp.at -= ReadZone(in, stamp.at);
  if (!in.ok()) return std::nullopt;
  return stamp;
}

// Parses dates such as "02/Jan/2027:12:18:53 +0000" and "Sat, 02 Jan 2027 12:18:53 GMT".
std::optional<Stamp> ParseNamedMonthDate(std::string_view text) {
  std::array<char, 48> terminated{};
  // JavaScript ends a date with its zone's name: "GMT+0800 (China Standard Time)".
  text = text.substr(0, text.find(" ("));
  if (text.size() >= terminated.size()) return std::nullopt;
  text.copy(terminated.data(), text.size());
  for (const char* format : {"%d/%b/%Y:%T %z", "%a, %d %b %Y %T GMT%z", "%a, %d %b %Y %T GMT",
                             "%a, %d %b %Y %T %z", "%a %b %d %Y %T GMT%z"}) {
    std::tm parts{};
    if (strptime(terminated.data(), format, &parts) == nullptr) continue;
    const auto offset = parts.tm_gmtoff;
    return Stamp{Time(chrono::seconds(timegm(&parts) - offset)), chrono::seconds(1)};
  }
  // HAProxy writes local time with a fraction: 02/Jan/2027:12:18:53.799
  std::tm parts{};
  const char* clock = strptime(terminated.data(), "%d/%b/%Y:", &parts);
  auto stamp = clock != nullptr ? ParseTimeOfDay(clock) : std::nullopt;
  if (!stamp) return std::nullopt;
  stamp->at += chrono::seconds(timegm(&parts));
  stamp->at -= LocalOffset(stamp->at);
  return stamp;
}

// Parses an epoch in s, ms, us or ns. For dates from 2001 to 5138 the four ranges do not overlap,
// so the magnitude gives the unit. The decimals in `text` give the resolution.
std::optional<Stamp> ParseEpoch(double value, std::string_view text) {
  constexpr double kEarliestSeconds = 1e9;  // in 2001
  constexpr double kLatestSeconds = 1e11;   // in 5138
  double unit = 1e6;                        // in microseconds; the loop stops at 1e-3, a nanosecond
  while (value >= kLatestSeconds && unit > 1e-2) {
    value /= 1000;
    unit /= 1000;
  }
  if (value < kEarliestSeconds || value >= kLatestSeconds) return std::nullopt;
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    for (size_t digit = point + 1; digit < text.size(); ++digit) unit /= 10;
  }
  return Stamp{Time(Duration(std::llround(value * 1e6))), Duration(std::llround(unit))};
}

// Parses "HH:MM:SS" as a number of seconds.
std::optional<double> ParseClockSpan(std::string_view text) {
  double seconds = 0;
  for (int part = 0; part < 3; ++part) {
    const size_t end = part < 2 ? text.find(':') : text.size();
    const auto value = ParseNumber(text.substr(0, end));
    if (!value || end == std::string_view::npos) return std::nullopt;
    seconds = seconds * 60 + *value;
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return seconds;
}

}  // namespace

Duration FromSeconds(double seconds) {
  constexpr double kMostSeconds = 3.2e10;  // about 1,000 years
  return Duration(static_cast<int64_t>(std::clamp(seconds, -kMostSeconds, kMostSeconds) * 1e6));
}

Time Now() { return chrono::floor<Duration>(chrono::system_clock::now()); }

std::optional<Stamp> ParseStamp(std::string_view text) {
  constexpr size_t kShortestStamp = 10;  // "2027-01-02", or an epoch in seconds
  if (text.size() < kShortestStamp) return std::nullopt;
  if (text[4] == '-' || text[4] == '/') return ParseIsoDate(text);
  if (const auto epoch = ParseNumber(text)) return ParseEpoch(*epoch, text);
  return ParseNamedMonthDate(text);
}

std::optional<Stamp> ParseTimeOfDay(std::string_view text) {
  DateCursor in(text);
  Stamp stamp;
  AddTimeOfDay(in, stamp);
  return in.ok() ? std::optional(stamp) : std::nullopt;
}

[[gnu::flatten]] std::string_view FindTime(std::string_view line) {
  // A time further into the line is more likely part of the message than the line's own timestamp.
  constexpr size_t kSearchedBytes = 56;
  constexpr std::string_view kClock = "00:00:00";
  constexpr std::string_view kDate = "0000-00-00";
  const std::string_view head = line.substr(0, kSearchedBytes);
  for (size_t colon = head.find(':', 2); colon != std::string_view::npos;
       colon = head.find(':', colon + 1)) {
    size_t start = colon - 2;
    if (!HasShape(line.substr(start), kClock) || (start > 0 && IsDigit(line[start - 1]))) continue;
    size_t end = start + kClock.size();
    // "Sat, 02 Jan 2027 10:00:07 GMT" is a header in a dumped response, not the line's timestamp.
    if (line.substr(end).starts_with(" GMT") && Contains(line.substr(0, start), ", ")) return {};
    end += FractionAndZoneSize(line.substr(end));
    if (start > kDate.size() && HasShape(line.substr(start - kDate.size() - 1), kDate)) {
      start -= kDate.size() + 1;
    }
    return line.substr(start, end - start);
  }
  return {};
}

std::optional<double> UnitSeconds(std::string_view unit) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({
      {"ms", 1e-3},
      {"s", 1},
      {"m", 60},
      {"h", 3600},
      {"d", 86400},
      {"us", 1e-6},
      {"ns", 1e-9},
      {"µs", 1e-6},
      {"μs", 1e-6},
      {"S", 1},
      {"M", 60},
      {"H", 3600},
      {"sec", 1},
      {"secs", 1},
      {"second", 1},
      {"seconds", 1},
      {"min", 60},
      {"mins", 60},
      {"minute", 60},
      {"minutes", 60},
      {"hour", 3600},
      {"hours", 3600},
      {"msec", 1e-3},
      {"millis", 1e-3},
      {"milliseconds", 1e-3},
      {"micros", 1e-6},
      {"microseconds", 1e-6},
      {"nanos", 1e-9},
      {"nanoseconds", 1e-9},
  });
  for (const auto& [name, seconds] : kUnits) {
    if (name == unit) return seconds;
  }
  return std::nullopt;
}

std::optional<double> ParseSpan(std::string_view text) {
  if (text.find(':') != std::string_view::npos) return ParseClockSpan(text);
  if (text.starts_with("PT")) text.remove_prefix(2);
  if (text.empty()) return std::nullopt;
  const auto take = [&text](bool numeric) {
    size_t size = 0;
    while (size < text.size() && (IsDigit(text[size]) || text[size] == '.') == numeric) ++size;
    const std::string_view part = text.substr(0, size);
    text.remove_prefix(size);
    return Trim(part);
  };
  double seconds = 0;
  while (!text.empty()) {
    const double value = ParseReal(take(true));
    const auto unit = UnitSeconds(take(false));
    if (!Known(value) || !unit) return std::nullopt;
    seconds += value * *unit;
  }
  return seconds;
}

std::string FormatTime(Time time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(chrono::floor<chrono::milliseconds>(time - day));
  const auto millis = clock.subseconds().count();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     millis == 0 ? "" : fmt::format(".{:03}", millis));
}

std::string FormatSpan(double seconds) {
  // The bounds are where three significant digits would round up to 1000ms and to 60s.
  if (seconds > 0 && seconds < 0.9995) return fmt::format("{:.3g}ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.3g}s", seconds);
  const auto pair = [](int64_t small, int64_t per_large, char large_unit, char small_unit) {
    const std::string large = fmt::format("{}{}", small / per_large, large_unit);
    return small % per_large == 0 ? large
                                  : fmt::format("{}{}{}", large, small % per_large, small_unit);
  };
  const int64_t whole = chrono::round<chrono::seconds>(FromSeconds(seconds)).count();
  if (whole < 3600) return pair(whole, 60, 'm', 's');
  if (whole < 86400) return pair(whole / 60, 60, 'h', 'm');
  return pair(whole / 3600, 24, 'd', 'h');
}

}  // namespace throttlewatch
