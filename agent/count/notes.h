// What the matcher remembers about recent lines, so that it can relate later lines to them. A note
// is the summary of one line. See matcher.h for "attempt", "record" and "mention". Plain data,
// which is saved with the counters.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/time.h"
#include "event/wording.h"

namespace throttlewatch {

// What the lines about an attempt have said so far, and so what must not be counted for it again.
// These are written to the state file, so their values must not change.
enum NoteFlag : uint32_t {
  kRefused = 1 << 0,
  kHadDuration = 1 << 1,
  kHadRetryAfter = 1 << 2,
  kHadBatch = 1 << 3,
  kRetryJudged = 1 << 4,  // it is settled whether the attempt was a retry
  kHadQuota = 1 << 5,
  kStatusAssumed = 1 << 6,   // the line gave no status, so it was filed under 429
  kTimeBorrowed = 1 << 7,    // the line had no timestamp, and took that of an earlier line
  kRetryAnnounced = 1 << 8,  // a line has said that this failure will be retried
  kOnlyMentioned = 1 << 9,   // only mentions have reported it, and no record
  kNamedEndpoint = 1 << 10,  // it is a mention whose URL has both a host and a path
  kOutOfCredit = 1 << 11,
  kHadTokens = 1 << 12,
  kFirstAttempt = 1 << 13,  // its line had attempt number 1
  kWasRetry = 1 << 14,
  kCountedRetry = 1 << 15,       // its line added a retry, which must move if the attempt moves
  kGaveUp = 1 << 16,             // its call has been counted as given up
  kGiveUpInferred = 1 << 17,     // that was inferred from an exception, and may prove wrong
  kGiveUpNamed = 1 << 18,        // a `retry_exhausted` event has been matched with it
  kExceptionFollowed = 1 << 19,  // an exception was logged after its record
};

constexpr uint32_t FlagIf(bool condition, NoteFlag flag) { return condition ? flag : 0U; }

struct Note {
  bool Has(NoteFlag flag) const { return (flags & flag) != 0; }

  uint64_t group = 0;  // a hash of what a later line must have in common with it
  uint64_t id = 0;     // a hash of its request id; 0 if it had none
  uint64_t count = 0;  // how many attempts it stands for; 0 once later lines have matched them all
  Time arrived = kNoTime;  // when the agent read the line
  Time logged = kNoTime;   // the line's own timestamp, if it has one
  Duration wait{};         // the Retry-After period, or zero
  uint64_t row = 0;        // the key of the caller that it was counted for; 0 if that is not known
  // The number of the first snapshot that shows its counts. Until that is taken they can move to
  // another caller. 0 means that they never can.
  uint32_t snapshots = 0;
  uint32_t flags = 0;          // NoteFlags
  uint16_t seconds_taken = 0;  // the call's duration, rounded up
  uint16_t status = 0;
};

// The note of an attempt that several lines may report, each in its own wording (see retellings.h).
struct SeenAttempt : Note {
  uint64_t caller = 0;       // the family key, as in CallerKeys::family
  uint64_t own_id = 0;       // a hash of the id that the caller gave the call, or 0
  uint64_t provider_id = 0;  // a hash of the id that the provider gave the attempt
  // If its first line was a mention that gave a wait, as in "retrying in 2s", that wait.
  Duration pause{};
  uint32_t provider = 0;  // a hash of the provider's host; 0 if it is not known
  // The wordings of the lines that have reported it, in order. Unused slots are empty.
  std::array<Wording, 8> wordings{};
  uint64_t awaited = 0;  // how many of `count` the latest wording has not reported yet
};

// How often one log statement's exception has followed a refusal, and how often the call was then
// retried anyway. See give_ups.h.
struct ExceptionHabit {
  uint64_t key = 0;
  uint16_t seen = 0;
  uint16_t retried = 0;
};

// How many of the newest notes are saved. The first limit applies to `halves` and to `refusals`,
// and the second to each other list of notes.
inline constexpr size_t kMostSavedRefusals = 4096;
inline constexpr size_t kMostSavedOthers = 1024;

// All that the tally must remember across a restart besides its counters. Notes are oldest first.
struct SavedMatches {
  std::vector<Note> halves;             // request lines and hits that HitPairs has not paired yet
  std::vector<Note> refusals;           // failures whose retry Retries has not seen yet
  std::vector<Note> retries;            // retries that were only announced, or only attempted
  std::vector<SeenAttempt> records;     // from Retellings
  std::vector<SeenAttempt> failures;    // from Retellings
  std::vector<ExceptionHabit> habits;   // from GiveUps
  std::vector<uint64_t> folded_places;  // from PathFolder
};

}  // namespace throttlewatch
