// An in-memory queue of calls. Worker threads send them at one shared pace (see pace.h) and retry
// them. Any thread may call it, except from inside `send` or `dead_letter`, which run on the
// workers. It holds at most `capacity` waiting calls, plus one for each worker.
#pragma once

#include <deque>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "throttlewatch/retry.h"

namespace throttlewatch::client {

struct QueueOptions {
  std::string name = "default";
  size_t capacity = 1000;
  size_t workers = 4;
  Duration start_spread{};  // the first call is delayed by a random time up to this
  PaceOptions pace{};
  RetryOptions retry{};
};

class PacedQueue {
 public:
  // Throws std::invalid_argument unless capacity, workers and rate are above zero.
  explicit PacedQueue(const QueueOptions& options, Context context = {});
  // Calls Stop, and passes each unfinished call to `dead_letter`.
  ~PacedQueue();

  // Blocks while the queue is full. After Stop, the call goes straight to `dead_letter`.
  std::future<Outcome> Submit(Call call);

  // Never blocks. Returns nothing if the queue is full or stopped.
  std::optional<std::future<Outcome>> TrySubmit(const Call& call);

  // Waits until every call has finished.
  void Drain();

  // Waits for the attempts that are in flight, and returns the unfinished calls, oldest first.
  // Their futures get the ending kStopped.
  [[nodiscard]] std::vector<Call> Stop();

  // The number of calls that are waiting or running.
  size_t backlog() const;
  // The current rate in requests a second. Refusals lower it.
  double rate() const { return pacer_.rate(); }

 private:
  struct Job {
    uint64_t number = 0;
    Call call;
    std::promise<Outcome> outcome{};
  };

  void Work();
  // These three require `mutex_` to be held.
  std::future<Outcome> Enqueue(Call call);
  void ReportBacklog() const;
  size_t Depth() const { return waiting_.size() + running_; }

  const std::string name_;
  const size_t capacity_;
  const Context context_;
  const Time start_;
  const Retrier retrier_;
  Pacer pacer_;

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::deque<Job> waiting_;
  std::map<uint64_t, Call> unfinished_;  // calls that Stop interrupted, by Job::number
  uint64_t submitted_ = 0;
  size_t running_ = 0;
  bool stopped_ = false;

  std::mutex stop_mutex_;
  std::vector<std::thread> threads_;
};

}  // namespace throttlewatch::client
