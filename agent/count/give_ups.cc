#include "count/give_ups.h"

#include <algorithm>
#include <array>

#include "common/hash.h"

namespace throttlewatch {
namespace {

// When the table has this many entries it is emptied, and the habits are learnt again.
constexpr size_t kMostHabits = 1024;

// When `seen` reaches this, both counts are halved, so that a change in the program soon shows.
constexpr uint16_t kHalveCountsAt = 1000;

// An exception that is logged for every attempt is followed by a retry at least half of the time.
// The test asks for only about one time in three, which leaves room for retries that were missed.
constexpr int kMostSeenPerRetry = 3;

// Two wordings are alike if either of their two hashes is equal, so a habit is kept for each hash.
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
  bool follows_every_attempt = false;
  for (const uint64_t key : HabitKeys(mention.service, mention.wording)) {
    ExceptionHabit& habit = HabitOf(key);
    if (++habit.seen >= kHalveCountsAt) {
      habit.seen /= 2;
      habit.retried /= 2;
    }
    // An exception after attempt 1, or after an announced retry, is not one that waits for the
    // retries to run out.
    if (failure.Has(kFirstAttempt) || failure.Has(kRetryAnnounced)) ++habit.retried;
    follows_every_attempt |=
        habit.retried > 0 && habit.seen <= habit.retried * kMostSeenPerRetry + 1;
  }
  if (follows_every_attempt || failure.Has(kFirstAttempt) || failure.Has(kRetryAnnounced))
    return false;
  // A failure that is not known to be a retry ends its call only if the service announces its
  // retries. Otherwise nothing shows that the program retries at all.
  return failure.Has(kWasRetry) || habits_.contains(Hash(mention.service));
}

void GiveUps::NoteRetry(std::string_view service, const SeenAttempt* failure) {
  HabitOf(Hash(service));  // records that this service announces its retries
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
