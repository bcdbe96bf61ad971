// The counting rules that relate one line to another: two lines for one refusal, a retry that is
// witnessed twice, and a retry that came early. Ingest thread only; fixed memory.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "count/note_ring.h"
#include "event/event.h"

namespace throttlewatch {

// How much of an event is news. Each number is at most the event's count.
struct Verdict {
  uint64_t requests = 0;
  uint64_t rate_limited = 0;
  uint64_t retries = 0;
  uint64_t early_retries = 0;
  uint64_t durations = 0;
  uint64_t retry_afters = 0;
  uint64_t batches = 0;
  // Refusals that their first line left under the default dimension, and that nobody has seen
  // there.
  uint64_t misfiled = 0;
  // Of the refusal that this attempt retries, where an id ties the two and the first had a time.
  Time refused_at = kNoTime;
  Duration told_to_wait{};
};

// What the matcher must remember across a restart.
using Recollection = std::array<std::vector<Note>, 3>;

class Matcher {
 public:
  explicit Matcher(size_t capacity);

  // For a request or a rate-limit hit. `caller` is its RowKey, and `verdict` is blank.
  void Attempt(uint64_t caller, const Event& event, Time now, Verdict& verdict) {
    verdict.requests = verdict.durations = verdict.retry_afters = verdict.batches = event.count;
    const bool might_be_retry =
        event.attempt > 1 || (event.attempt == 0 && !event.request_id.empty());
    if (might_be_retry || event.status >= 400 || event.kind == Kind::kRateLimitHit) {
      Relate(caller, event, now, verdict);
    }
  }

  // For a `retry` event. Returns how many retries are news.
  uint64_t Announce(uint64_t caller, const Event& event, Time now);

  void NoteSnapshot() { ++snapshots_; }
  uint64_t refusals_forgotten() const { return refusals_forgotten_; }

  Recollection Export(Time now) const;

  // The agent's `downtime` does not age a note: a line's other half may be the next one read.
  void Restore(const Recollection& saved, Duration downtime, uint64_t refusals_forgotten);

 private:
  struct Line;

  void Relate(uint64_t caller, const Event& event, Time now, Verdict& verdict);
  void Merge(const Line& line, Note& first, uint64_t count, Verdict& verdict);
  bool JudgeRetry(const Line& line, uint64_t count, Verdict& verdict);
  void Remember(const Line& line, uint64_t id, uint64_t count, Duration wait, Time logged);

  NoteRing halves_;     // error lines whose other half may yet come
  NoteRing refusals_;   // failures that await their retry
  NoteRing witnesses_;  // retries that only one kind of line has shown so far
  uint32_t snapshots_ = 1;
  uint64_t refusals_forgotten_ = 0;
};

}  // namespace throttlewatch
