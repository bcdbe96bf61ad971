// What the matcher remembers about recent lines, so that it can relate later lines to them. Plain
// data, which is saved with the counters.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/time.h"
#include "event/wording.h"

namespace throttlewatch {

// What a line said, and so what has been counted for its attempt. These are saved: keep the values.
enum NoteFlag : uint32_t {
  kRefused = 1 << 0,
  kHadDuration = 1 << 1,
  kHadRetryAfter = 1 << 2,
  kHadBatch = 1 << 3,
  kRetryJudged = 1 << 4,  // it is settled whether the attempt was a retry
  kHadQuota = 1 << 5,
  kStatusAssumed = 1 << 6,
  kTimeBorrowed = 1 << 7,
  kRetryAnnounced = 1 << 8,  // a library has said that it will retry this failure
  kOnlyMentioned = 1 << 9,   // no record has told of this refusal yet
  kNamedEndpoint = 1 << 10,  // it is a mention with a whole URL, which has a path
  kOutOfCredit = 1 << 11,
  kHadTokens = 1 << 12,
  kFirstAttempt = 1 << 13,  // its line numbered it 1
  kWasRetry = 1 << 14,
  kCountedRetry = 1 << 15,  // its own line added a retry, which moves with it
  kGaveUp = 1 << 16,
  kGiveUpInferred = 1 << 17,  // only from an exception that followed it
  kGiveUpNamed = 1 << 18,     // by a `retry_exhausted` event
  kExceptionFollowed = 1 << 19,
};

constexpr uint32_t FlagIf(bool condition, NoteFlag flag) { return condition ? flag : 0U; }

struct Note {
  bool Has(NoteFlag flag) const { return (flags & flag) != 0; }

  uint64_t group = 0;  // a hash of what a later line must have in common with it
  uint64_t id = 0;     // a hash of its request id; 0 if it had none
  uint64_t count = 0;  // how many attempts it stands for; 0 once they are used up
  Time arrived = kNoTime;
  Time logged = kNoTime;
  Duration wait{};         // that the provider asked for
  uint64_t row = 0;        // the key of the caller that it was counted for; 0 if that is not known
  uint32_t snapshots = 0;  // how many had been taken when it arrived
  uint32_t flags = 0;
  uint16_t seconds_taken = 0;  // by the call, rounded up
  uint16_t status = 0;
};

// An attempt that any number of lines may tell of, each in its own wording.
struct SeenAttempt : Note {
  uint64_t caller = 0;  // the key of its family
  uint64_t own_id = 0;
  uint64_t provider_id = 0;  // a hash of the id that the provider gave the attempt
  Duration pause{};       // before the next attempt, if its first line was a mention that gave one
  uint32_t provider = 0;  // 0 if it is not known
  // The wordings that have told of it, from the first line's on. The rest are empty.
  std::array<Wording, 8> wordings{};
  uint64_t awaited = 0;  // of `count`, how many the latest wording has yet to tell of
};

// How often one statement's exception has followed a refusal, and how often a retry then came.
struct ExceptionHabit {
  uint64_t key = 0;
  uint16_t seen = 0;
  uint16_t retried = 0;
};

// How many of the newest notes are saved: of refusals, and of each other kind.
inline constexpr size_t kMostSavedRefusals = 4096;
inline constexpr size_t kMostSavedOthers = 1024;

// All that the tally must remember across a restart besides its counters. Notes are oldest first.
struct SavedMatches {
  std::vector<Note> halves;
  std::vector<Note> refusals;
  std::vector<Note> retries;
  std::vector<SeenAttempt> records;
  std::vector<SeenAttempt> failures;
  std::vector<ExceptionHabit> habits;
  std::vector<uint64_t> folded_places;
};

}  // namespace throttlewatch
