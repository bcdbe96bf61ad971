// The same attempt on several lines, each worded in its own way. The same wording again is another
// attempt, or else a storm of retries would count as one.
//
//   10:00:00 httpx: HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 ..."   counts
//   10:00:00 openai: HTTP Response: POST https://llm.example.com/chat "429 ..."          the same
//   10:00:00 worker: job failed: openai.RateLimitError: Error code: 429                  the same
//   10:00:01 worker: job failed: openai.RateLimitError: Error code: 429                  counts
//
// Two kinds of record, as on the first two lines, must have one caller and one status. A mention
// often names no caller, so it need only have the same service and not name another provider.
//
// Ingest thread only; fixed memory.
#pragma once

#include <optional>

#include "count/logged_line.h"
#include "count/note_ring.h"

namespace throttlewatch {

// What a later line adds to what is known of an attempt, as NoteFlags.
uint32_t AddedFlags(const Event& event);

class Retellings {
 public:
  // A caller that logs its successes must not lose its refusals to another name, or it would read
  // as 0% refused.
  enum class Reach { kWholeService, kOwnCaller };

  explicit Retellings(size_t capacity);

  // Each Take gives an earlier attempt as it was before this line, with as its count how many of
  // `most` it accounts for. The attempt then knows what this line said.

  // For a record: one of another kind that has told of the same attempt.
  std::optional<SeenAttempt> TakeRecord(const LoggedLine& line, uint64_t most);
  void RememberRecord(const LoggedLine& line, const Note& note);

  // For a mention: the failed record, or the differently worded mention, that accounts for it.
  std::optional<SeenAttempt> TakeFailure(const LoggedLine& line, uint64_t most, Reach reach);
  // `mention` is one that told of this failure first, if any did.
  void RememberFailure(const LoggedLine& line, const Note& note,
                       const SeenAttempt* mention = nullptr);

  // For a failed record: a mention of its refusal that was logged first, and counted.
  std::optional<SeenAttempt> TakeMention(const LoggedLine& line, uint64_t most);

  // The attempt that the last Take gave. Valid until one is remembered.
  SeenAttempt& last_taken() { return *last_taken_; }

  // The caller's latest failure within a few seconds, or null.
  SeenAttempt* LatestFailure(const LoggedLine& line);

  // For a `retry_exhausted` event: the failure that ended its call, or null.
  SeenAttempt* FindGivenUp(const LoggedLine& line);

  // For a library's "retrying" line, which names its call loosely or not at all: the service's
  // latest failure that has not been retried, or null.
  SeenAttempt* FindRetried(const LoggedLine& line);

  void Export(Time now, SavedMatches& saved) const;
  void Restore(const SavedMatches& saved, Duration downtime);

 private:
  std::optional<SeenAttempt> Retell(SeenAttempt* attempt, const LoggedLine& line, uint64_t most);

  NoteRing<SeenAttempt> records_;   // by caller and status
  NoteRing<SeenAttempt> failures_;  // by service
  SeenAttempt* last_taken_ = nullptr;
};

}  // namespace throttlewatch
