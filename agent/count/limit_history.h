// The limits that one caller has been told for one quota, and whether the provider cut it. The
// alert, the metrics and `report` all ask this. Plain data of bounded size.
//
//   900 900 900 120 120 120     a cut
//   900 900 120 900 120 120 …   a cut, once many more than these say 120: responses overtake others
//   900 120 900 120 900 120     no cut: the caller takes turns with two keys or models
//   120 120 900 900 120 120     no cut: it has had 120 before
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/time.h"

namespace throttlewatch {

// The shipped rule looks as far back.
inline constexpr Duration kCutIsNewsFor = std::chrono::hours(6);

// A stretch of time with one limit. Two overlap where a caller takes turns with them.
struct LimitSpell {
  double limit = 0;
  Time first = kNoTime;
  Time last = kNoTime;
  // Readings are numbered too, because the lines of a backlog all arrive at one time.
  uint64_t first_reading = 0;
  uint64_t last_reading = 0;
};

struct LimitCut {
  double before = 0;
  double after = 0;
  Time at = kNoTime;
  Time first_step_at = kNoTime;  // earlier than `at`, if the limit came down in steps
  Time ended = kNoTime;          // when another limit took its place, if one has
  double next = 0;               // that limit
};

struct LimitHistory {
  // `previous` is the limit that was read before this one, or kUnknown. True if a spell begins.
  bool Read(double previous, double limit, Time at) {
    return (!spells.empty() || previous < limit || previous > limit) && Add(previous, limit, at);
  }

  std::optional<LimitCut> LatestCut() const;

  // The latest cut, if its limit still holds.
  std::optional<LimitCut> CurrentCut() const;

  // Whether a fall from some remembered limit to this one would be large enough for a cut.
  bool HadHigherThan(double limit) const;

  // `limit`, which is the last that was read, and those that take turns with it.
  std::vector<double> InUseWith(double limit) const;

  // Whether two limits have been in use at the same time.
  bool HasTwoAtOnce() const;

  std::vector<LimitSpell> spells;  // oldest first; empty until a second limit is read

 private:
  bool Add(double previous, double limit, Time at);
  std::optional<LimitCut> CutTo(const LimitSpell& low) const;
};

}  // namespace throttlewatch
