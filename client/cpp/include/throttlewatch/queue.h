// Calls wait here, in memory, for workers that send them at one shared pace and retry them. Any
// thread may call it but its own workers, which run `send` and `dead_letter`. It holds `capacity`
// calls, and one more for each worker.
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
  Duration start_spread{};  // nothing is sent until a random part of this has passed
  PaceOptions pace{};
  RetryOptions retry{};
};

class PacedQueue {
 public:
  // Throws std::invalid_argument unless capacity, workers and rate are above zero.
  explicit PacedQueue(const QueueOptions& options, Context context = {});
  // Stops, and gives up what was left.
  ~PacedQueue();

  // Waits for room. After Stop, the call is given up at once.
  std::future<Outcome> Submit(Call call);

  // Empty if there is no room, or after Stop.
  std::optional<std::future<Outcome>> TrySubmit(const Call& call);

  // Waits until no call is left.
  void Drain();

  // Waits for the attempts that are on the wire, and hands back each unfinished call, oldest
  // first. Their futures say kStopped.
  [[nodiscard]] std::vector<Call> Stop();

  // Calls that have not finished.
  size_t backlog() const;
  // Requests a second, as the refusals so far have left it.
  double rate() const { return pacer_.rate(); }

 private:
  struct Job {
    uint64_t number = 0;
    Call call;
    std::promise<Outcome> outcome{};
  };

  void Work();
  // These need the lock.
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
  std::map<uint64_t, Call> unfinished_;  // by number
  uint64_t submitted_ = 0;
  size_t running_ = 0;
  bool stopped_ = false;

  std::mutex stop_mutex_;
  std::vector<std::thread> threads_;
};

}  // namespace throttlewatch::client
