// Decides whether an attempt is a retry, and whether it came too early. A retry can be shown in
// three ways, and it counts once however many of them a program uses.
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

  // For `count` attempts that `line` is the first to tell of. Adds their retries to `verdict`, and
  // remembers them if they failed. Returns whether the line settles if they are retries.
  bool AddAttempts(const LoggedLine& line, uint64_t count, bool refused, Verdict& verdict);

  // For a later line about the attempts of `first`, whose own id was `first_id`. It may give the
  // attempt's number, its id or its wait, or be the first to say that it was refused.
  void AddToAttempts(const LoggedLine& line, const Note& first, uint64_t first_id,
                     Verdict& verdict);

  // For a line that says `count` retries will follow. Returns how many have not been counted yet.
  uint64_t Announce(const LoggedLine& line, uint64_t count);

  uint64_t refusals_forgotten() const { return refusals_forgotten_; }

  void Export(Time now, SavedMatches& saved) const;
  void Restore(const SavedMatches& saved, Duration downtime, uint64_t refusals_forgotten);

 private:
  // How a retry was shown. These are saved: keep the values.
  enum class Shown : uint8_t { kAnnounced = 1, kAttempted = 2 };

  bool Judge(const LoggedLine& line, uint64_t count, const Note* itself, Verdict& verdict);
  void Await(const LoggedLine& line, Note failure);
  uint64_t CountOnce(const LoggedLine& line, Shown shown, uint64_t count);

  NoteRing<Note> failures_;  // that await their retry
  NoteRing<Note> retries_;   // that only an announcement, or only an attempt, has shown so far
  uint64_t refusals_forgotten_ = 0;
};

}  // namespace throttlewatch
