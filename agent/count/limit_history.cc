#include "count/limit_history.h"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>

namespace throttlewatch {
namespace {

constexpr size_t kMostSpells = 8;

// The shipped rule has the same share.
constexpr double kHighestShareAfterCut = 0.95;

// For this long after a change, a provider's servers may still disagree about the limit.
constexpr Duration kLongestOverlap = std::chrono::minutes(1);

// The new limit must then be read alone this many times as often as the two were read in turns.
constexpr uint64_t kReadingsToOutlastOverlap = 4;

// A daily job that uses one model and then another must not page each day.
constexpr Duration kLongestTurn = std::chrono::hours(25);

// A limit that has come this often is one of several that the caller uses, however long its turns.
constexpr std::ptrdiff_t kTurnsOfAHabit = 3;

bool IsReadEarlier(const LimitSpell& a, const LimitSpell& b) {
  return a.last_reading < b.last_reading;
}

// Whether `earlier` soon stopped for good, once `later` had begun.
bool GaveWay(const LimitSpell& earlier, const LimitSpell& later) {
  if (earlier.last_reading < later.first_reading) return true;
  const uint64_t in_turns = earlier.last_reading - later.first_reading;
  return earlier.last - later.first <= kLongestOverlap &&
         later.last_reading >= earlier.last_reading + kReadingsToOutlastOverlap * in_turns;
}

}  // namespace

[[gnu::noinline]] bool LimitHistory::Add(double previous, double limit, Time at) {
  if (spells.empty()) spells.push_back({previous, at, at});
  const uint64_t reading =
      std::max_element(spells.begin(), spells.end(), IsReadEarlier)->last_reading + 1;
  const auto same = std::find_if(spells.rbegin(), spells.rend(),
                                 [limit](const LimitSpell& spell) { return spell.limit == limit; });
  if (same != spells.rend() && (limit == previous || at - same->last <= kLongestOverlap)) {
    same->last = at;
    same->last_reading = reading;
    return false;
  }
  if (spells.size() >= kMostSpells) {
    spells.erase(std::min_element(spells.begin(), spells.end(), IsReadEarlier));
  }
  spells.push_back({limit, at, at, reading, reading});
  return true;
}

std::optional<LimitCut> LimitHistory::CutTo(const LimitSpell& low) const {
  const LimitSpell* high = nullptr;
  const LimitSpell* next = nullptr;
  std::ptrdiff_t turns = 0;
  for (const LimitSpell& other : spells) {
    const bool is_same = other.limit == low.limit;
    turns += is_same ? 1 : 0;
    if (other.first_reading < low.first_reading) {
      if (is_same && low.first - other.last < kLongestTurn) return std::nullopt;
      if (high == nullptr || IsReadEarlier(*high, other)) high = &other;
    } else if (next == nullptr && &other != &low) {
      next = &other;
    }
  }
  if (high == nullptr || low.limit >= kHighestShareAfterCut * high->limit ||
      turns >= kTurnsOfAHabit || !GaveWay(*high, low)) {
    return std::nullopt;
  }
  LimitCut cut{high->limit, low.limit, low.first, low.first};
  if (const auto step = CutTo(*high); step && low.first - step->at < kCutIsNewsFor) {
    cut.before = step->before;
    cut.first_step_at = step->first_step_at;
  }
  if (next == nullptr) return cut;
  if (!GaveWay(low, *next)) return std::nullopt;
  cut.ended = next->first;
  cut.next = next->limit;
  return cut;
}

std::optional<LimitCut> LimitHistory::LatestCut() const {
  for (const LimitSpell& spell : boost::adaptors::reverse(spells)) {
    if (const std::optional<LimitCut> cut = CutTo(spell)) return cut;
  }
  return std::nullopt;
}

std::optional<LimitCut> LimitHistory::CurrentCut() const {
  return spells.empty() ? std::nullopt : CutTo(spells.back());
}

bool LimitHistory::HadHigherThan(double limit) const {
  return std::any_of(spells.begin(), spells.end(), [limit](const LimitSpell& spell) {
    return limit < kHighestShareAfterCut * spell.limit;
  });
}

bool LimitHistory::HasTwoAtOnce() const {
  const auto overlaps = [](const LimitSpell& earlier, const LimitSpell& later) {
    return !GaveWay(earlier, later);
  };
  return std::ranges::adjacent_find(spells, overlaps) != spells.end();
}

std::vector<double> LimitHistory::InUseWith(double limit) const {
  std::vector<double> limits = {limit};
  const auto has_limit = [limit](const LimitSpell& spell) { return spell.limit == limit; };
  const auto first = std::find_if(spells.begin(), spells.end(), has_limit);
  for (auto other = spells.begin(); other != spells.end() && first != spells.end(); ++other) {
    if (!has_limit(*other) && (other > first || !GaveWay(*other, *first)))
      limits.push_back(other->limit);
  }
  return limits;
}

}  // namespace throttlewatch
