// Recognises when several lines report the same attempt, so that it counts once. One refused
// request is often logged by the HTTP library, by the SDK and again as an exception, with no id in
// common. Each line after the first is a "retelling". See matcher.h for "record" and "mention".
//
// Lines are told apart by their wording: a fingerprint of the log statement that printed them (see
// event/wording.h). A statement is assumed to run once for each attempt. So a line in a new wording
// can join a recent attempt, but a wording that the attempt already has means another attempt.
// Otherwise a storm of identical errors would count as one.
//
//   10:00:00 httpx: HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 ..."   counts
//   10:00:00 openai: HTTP Response: POST https://llm.example.com/chat "429 ..."          the same
//   10:00:00 worker: job failed: openai.RateLimitError: Error code: 429                  the same
//   10:00:01 worker: job failed: openai.RateLimitError: Error code: 429                  counts
//
// Lines must also be within a few seconds of each other. Two records, as on the first two lines,
// must have the same caller and status. A mention often names no api, so it need only come from the
// same service and not contradict the other line, for example by naming another provider.
//
// Ingest thread only; bounded memory.
#pragma once

#include <cassert>
#include <optional>

#include "count/logged_line.h"
#include "count/note_ring.h"

namespace throttlewatch {

// The NoteFlags that a later line adds to an attempt's note. The flags that describe the note's own
// status and time are left out, since those still come from the first line.
uint32_t AddedFlags(const Event& event);

class Retellings {
 public:
  // Which failures a mention may match: any in its service, or only those of its own caller. The
  // second is for a mention whose api is certain or logs its successes. If that api's refusals were
  // credited to another, it would read as 0% refused.
  enum class Reach { kWholeService, kOwnCaller };

  explicit Retellings(size_t capacity);

  // The three Match functions look for an earlier attempt that `line` also reports. They return a
  // copy of its note, with the flags and details that it had before this line. A line can stand for
  // many attempts, so `most` says how many are still unmatched, and the copy's `count` says how
  // many of those this note matches.

  // For a record: finds another logger's record of the same attempt, and adds this line's wording
  // and details to the stored note.
  std::optional<SeenAttempt> MatchRecord(const LoggedLine& line, uint64_t most);

  // Stores a record for MatchRecord to find.
  void RememberRecord(const LoggedLine& line, const Note& note);

  // For a mention: finds the failed record, or the differently worded mention, that has already
  // counted the failure, and adds this line's wording and details to the stored note.
  std::optional<SeenAttempt> MatchFailure(const LoggedLine& line, uint64_t most, Reach reach);

  // Stores a failed record or a mention. If the record came after a mention of the same failure,
  // pass that as `mention`, and the new note has its wordings in place of the record's own.
  void RememberFailure(const LoggedLine& line, const Note& note,
                       const SeenAttempt* mention = nullptr);

  // For a failed record: finds a mention of the same failure that was logged first. The mention's
  // note is used up, because the record's own note is about to replace it.
  std::optional<SeenAttempt> MatchAndRemoveMention(const LoggedLine& line, uint64_t most);

  // The stored note that MatchRecord or MatchFailure last matched, for the matcher to update. It is
  // valid until the next call of RememberRecord or RememberFailure.
  SeenAttempt& last_matched() {
    assert(last_matched_ != nullptr);
    return *last_matched_;
  }

  // The latest failure of the line's family (see CallerKeys) within a few seconds, or null.
  SeenAttempt* LatestFailure(const LoggedLine& line);

  // For a `retry_exhausted` event: the failure that ended its call, or null.
  SeenAttempt* FindGivenUp(const LoggedLine& line);

  // For a library's "retrying" line, which names its call loosely or not at all: the service's
  // latest failure that could be retried and has had no such line yet, or null.
  SeenAttempt* FindRetried(const LoggedLine& line);

  void Export(Time now, SavedMatches& saved) const;
  void Restore(const SavedMatches& saved, Duration downtime);

 private:
  std::optional<SeenAttempt> AttachLine(SeenAttempt* attempt, const LoggedLine& line,
                                        uint64_t most);

  // Request lines, successes included, of callers that have several loggers. See RecordGroup.
  NoteRing<SeenAttempt> records_;
  // Failed records and mentions, of all callers. See FailureGroup.
  NoteRing<SeenAttempt> failures_;
  SeenAttempt* last_matched_ = nullptr;
};

}  // namespace throttlewatch
