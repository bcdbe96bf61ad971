// Decides whether an attempt is a retry, and whether it came before the provider's Retry-After
// period had run out. A log can show a retry in three ways: by an attempt number above 1, by
// reusing the request id of a refusal, or by announcing it in a `retry` event or a "retrying" line.
// The retry counts once however many of these a program uses.
//
//   10:00:00  rate_limit_hit  request_id r1  retry_after 12
//   10:00:00  retry                                            one retry, announced
//   10:00:03  api_request     request_id r1  attempt 2         the same retry, 9 seconds early
//
// Without request ids the agent cannot tell which refusal a retry belongs to. It then counts the
// retry as early only if all the recent refusals' Retry-After periods are still running.
//
// Ingest thread only; fixed memory.
#pragma once

#include "count/logged_line.h"
#include "count/note_ring.h"
#include "count/verdict.h"

namespace throttlewatch {

class Retries {
 public:
  explicit Retries(size_t capacity);

  // For `count` attempts that no earlier line has reported. Adds any retries among them to
  // `verdict`, and remembers a refusal so that its own retry can be judged. Returns true if it is
  // now settled whether they are retries, and false if a later line about them may still tell.
  bool AddAttempts(const LoggedLine& line, uint64_t count, bool refused, Verdict& verdict);

  // For a later line about the attempts in `first`. That line may be the first to give the attempt
  // number, the request id or Retry-After, or to say that the attempt was refused. `first_id` is
  // the hash of the caller's own request id on the earlier line, or 0.
  void AddToAttempts(const LoggedLine& line, const Note& first, uint64_t first_id,
                     Verdict& verdict);

  // For a line that says `count` retries will follow. Returns how many have not been counted yet.
  uint64_t Announce(const LoggedLine& line, uint64_t count);

  // How many failures were overwritten, for lack of room, while they still waited for a retry.
  uint64_t refusals_forgotten() const { return refusals_forgotten_; }

  void Export(Time now, SavedMatches& saved) const;
  void Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten);

 private:
  // How a retry appeared in the log. The values are hashed into saved notes, and must not change.
  enum class Shown : uint8_t { kAnnounced = 1, kAttempted = 2 };

  bool JudgeRetry(const LoggedLine& line, uint64_t count, const Note* own_note, Verdict& verdict);
  void RememberFailure(const LoggedLine& line, Note failure);
  uint64_t CountOnce(const LoggedLine& line, Shown shown, uint64_t count);

  NoteRing<Note> failures_;  // failures whose retry has not been seen yet
  NoteRing<Note> retries_;   // retries that were announced but not yet attempted, or the reverse
  uint64_t refusals_forgotten_ = 0;
};

}  // namespace throttlewatch
