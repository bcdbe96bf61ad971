// Merges several logs into one stream of events, in the order of their timestamps, and counts them
// with the same tally as the agent. One thread. It holds the events of one chunk for each log, and
// the more logs there are, the smaller the chunks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "count/pipeline.h"
#include "offline/logs/log_to_read.h"

namespace throttlewatch {

struct ReadRequest {
  std::vector<LogToRead> logs;
  TallyOptions tally;
  Time now = kNoTime;
  Time since = kNoTime;
  Time until = Time::max();  // the first moment left out
  // Called after each chunk, with bytes as stored. `total` is 0 if a log is a pipe.
  std::function<void(uint64_t done, uint64_t total)> progress;
};

// When and where an event was logged.
struct Origin {
  Time at = kNoTime;      // its own time, or else that of the line before it, or else none
  bool own_time = false;  // whether `at` is its own
  size_t log = 0;         // in ReadRequest::logs
  uint64_t line = 0;
};

// What the logs held, and how far their times can be trusted.
struct Coverage {
  std::vector<std::string> files;
  std::vector<std::string> faults;  // why some of them could not be read, or not to their end
  Totals totals;
  Time first = kNoTime;
  Time last = kNoTime;
  uint64_t events = 0;        // within the range
  uint64_t outside = 0;       // left out by `since` and `until`
  uint64_t unplaced = 0;      // had no time, and no earlier line in their log had one
  uint64_t left_to_hook = 0;  // the same, but left out because a hook reported their attempts
  uint64_t strays = 0;        // had a time that their neighbours contradict, which was ignored
  uint64_t rewinds = 0;       // had a time minutes before that of an event already delivered
  bool has_range = false;     // `since` or `until` was given
};

// Gives `visit` each event in the range, with what the agent's own tally made of it.
class MergedLogs {
 public:
  using Visit = std::function<void(const Event&, const Origin&, const Tally::Counted&)>;
  using Filter = std::function<bool(const Event&)>;

  // `request` must outlive it.
  explicit MergedLogs(const ReadRequest& request);

  // Call it only once. If `only` is given, events that it rejects are neither counted nor visited.
  // Throws UserError if none of the logs can be read.
  Coverage Read(const Visit& visit, const Filter& only = {});

  // The caller that holds the counts of one that `visit` was shown. It is a different one if the
  // path has since been folded into one with `:id`.
  const Caller& SuccessorOf(const Row& row) { return *pipeline_.tally().SuccessorOf(row); }

 private:
  class Feed;

  void Deliver(const Event& event, const Origin& origin);

  const ReadRequest& request_;
  Pipeline pipeline_;
  const Visit* visit_ = nullptr;
  const Filter* only_ = nullptr;
  Coverage coverage_;
  bool has_hook_ = false;
  uint64_t bytes_done_ = 0;
  uint64_t bytes_total_ = 0;
};

// A sentence for each thing that a reader of any result should know about its input.
std::vector<std::string> Caveats(const Coverage& coverage);

}  // namespace throttlewatch
