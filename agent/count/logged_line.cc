#include "count/logged_line.h"

#include <cmath>

#include "common/hash.h"

namespace throttlewatch {
namespace {

// A time of day with no date is placed on 2 January 1970. On the 1st, midnight would equal kNoTime.
constexpr Time kDayWithNoDate{std::chrono::days(1)};

// Any time from here on has a real date. The week is a wide margin after kDayWithNoDate.
constexpr Time kFirstRealDate = kDayWithNoDate + std::chrono::days(7);

// Every zone differs from UTC by a multiple of this.
constexpr Duration kZoneStep = std::chrono::minutes(15);

// Adds or subtracts whole periods to bring `span` as close to zero as possible. With a period of a
// day, the -23:59:58 from 23:59:59 to 00:00:01 becomes 2 seconds.
Duration Nearest(Duration span, Duration period) {
  const Duration rest = (span % period + period) % period;
  return rest > period / 2 ? rest - period : rest;
}

}  // namespace

LoggedLine::LoggedLine(CallerKeys of_caller, const Event& logged_event, Time arrival)
    : caller(of_caller),
      event(logged_event),
      now(arrival),
      id(event.request_id.empty() ? 0 : Hash(event.request_id) | 1),
      own_id(event.id_owner == IdOwner::kCall ? id : 0) {}

const Stamp& LoggedLine::Parsed() const {
  if (!parsed_) parsed_ = ParseStamp(event.time).value_or(Stamp{});
  return *parsed_;
}

Stamp LoggedLine::stamp() const { return event.time_is_borrowed ? Stamp{} : Parsed(); }

Time LoggedLine::logged() const {
  if (Parsed().at != kNoTime || event.time.empty()) return Parsed().at;
  const std::optional<Stamp> time_of_day = ParseTimeOfDay(event.time);
  return time_of_day ? kDayWithNoDate + time_of_day->at.time_since_epoch() : kNoTime;
}

std::optional<Duration> LoggedLine::TimeAfter(const Note& note) const {
  const Time mine = logged();
  if (mine == kNoTime || note.logged == kNoTime) return std::nullopt;
  const Duration after = mine - note.logged;
  if (HasDate(mine) && HasDate(note.logged)) return after;
  // Two times of day are compared modulo a day. A time of day also has no zone, so against a full
  // timestamp it is compared modulo kZoneStep, which cancels any difference of zone.
  return Nearest(after, HasDate(mine) || HasDate(note.logged) ? kZoneStep : std::chrono::days(1));
}

Duration LoggedLine::wait() const {
  return Known(event.SureRetryAfter()) ? FromSeconds(event.SureRetryAfter()) : Duration{};
}

Note LoggedLine::MakeNote(uint64_t count, uint32_t more_flags) const {
  const double taken = std::min(std::ceil(event.duration_seconds), Seconds(kLongestCall));
  return {.id = id,
          .count = count,
          .arrived = now,
          .logged = logged(),
          .wait = wait(),
          .row = caller.row,
          .flags = FlagsOf(event) | more_flags,
          .seconds_taken = static_cast<uint16_t>(Known(taken) ? taken : 0),
          .status = static_cast<uint16_t>(event.status)};
}

bool HasDate(Time logged) { return logged >= kFirstRealDate; }

uint32_t FlagsOf(const Event& event) {
  // A hook reports an attempt's tokens in a separate event, so other lines must not count them too.
  const bool gives_tokens = Known(event.tokens.all) || event.from_hook;
  return FlagIf(event.refused, kRefused) | FlagIf(event.out_of_credit, kOutOfCredit) |
         FlagIf(event.gave_up, kGaveUp) | FlagIf(Known(event.duration_seconds), kHadDuration) |
         FlagIf(Known(event.retry_after_seconds), kHadRetryAfter) |
         FlagIf(Known(event.batch_size), kHadBatch) | FlagIf(!event.quotas.empty(), kHadQuota) |
         FlagIf(gives_tokens, kHadTokens) | FlagIf(event.attempt == 1, kFirstAttempt) |
         FlagIf(event.attempt > 1, kWasRetry) | FlagIf(event.status_is_assumed, kStatusAssumed) |
         FlagIf(event.time_is_borrowed, kTimeBorrowed);
}

}  // namespace throttlewatch
