#include "count/give_ups.h"

#include <algorithm>
#include <array>

#include "common/hash.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostHabits = 1024;

// At this count both of a habit's counts are halved, so that it follows a change in the program.
constexpr uint16_t kLongestMemory = 1000;

// An exception that is logged for every attempt is followed by a retry at least half of the time.
constexpr int kFewestSeenForEachRetried = 3;

// Two lines are worded alike if either of their hashes is the same, so each has a habit.
std::array<uint64_t, 2> HabitKeys(std::string_view service, const Wording& wording) {
  const uint64_t seed = Hash(service);
  return {Hash(wording.shape, seed), Hash(wording.words, ~seed)};
}

}  // namespace

ExceptionHabit& GiveUps::HabitOf(uint64_t key) {
  if (habits_.size() >= kMostHabits && !habits_.contains(key)) habits_.clear();
  return habits_.try_emplace(key, ExceptionHabit{key}).first->second;
}

bool GiveUps::EndsCall(const Event& mention, const Note& failure) {
  bool is_of_every_attempt = false;
  for (const uint64_t key : HabitKeys(mention.service, mention.wording)) {
    ExceptionHabit& habit = HabitOf(key);
    if (++habit.seen >= kLongestMemory) {
      habit.seen /= 2;
      habit.retried /= 2;
    }
    if (failure.Has(kFirstAttempt) || failure.Has(kRetryAnnounced)) ++habit.retried;
    is_of_every_attempt |=
        habit.retried > 0 && habit.seen <= habit.retried * kFewestSeenForEachRetried + 1;
  }
  if (is_of_every_attempt || failure.Has(kFirstAttempt) || failure.Has(kRetryAnnounced))
    return false;
  // With no number, a failure is the last of its call only where a retry would have been announced.
  return failure.Has(kWasRetry) || habits_.contains(Hash(mention.service));
}

void GiveUps::NoteRetry(std::string_view service, const SeenAttempt* failure) {
  HabitOf(Hash(service));
  if (failure == nullptr || !failure->Has(kExceptionFollowed)) return;
  for (const Wording& wording : failure->wordings) {
    for (const uint64_t key : HabitKeys(service, wording)) {
      if (const auto habit = habits_.find(key); habit != habits_.end()) ++habit->second.retried;
    }
  }
}

std::vector<ExceptionHabit> GiveUps::Export() const {
  std::vector<ExceptionHabit> habits;
  for (const auto& [key, habit] : habits_) habits.push_back(habit);
  std::ranges::sort(habits, {}, &ExceptionHabit::key);
  return habits;
}

void GiveUps::Restore(const std::vector<ExceptionHabit>& saved) {
  for (const ExceptionHabit& habit : saved) HabitOf(habit.key) = habit;
}

}  // namespace throttlewatch
