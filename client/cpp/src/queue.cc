#include "throttlewatch/queue.h"

#include <cassert>
#include <stdexcept>

#include "common/time.h"

namespace throttlewatch::client {

PacedQueue::PacedQueue(const QueueOptions& options, Context context)
    : name_(options.name),
      capacity_(options.capacity),
      context_(std::move(context)),
      start_(context_.clock->Now() +
             FromSeconds(Seconds(options.start_spread) * context_.random())),
      retrier_(options.retry, context_),
      pacer_(options.pace, *context_.clock) {
  if (options.capacity == 0 || options.workers == 0) {
    throw std::invalid_argument("a queue's capacity and workers must each be at least 1");
  }
  ReportBacklog();
  try {
    while (threads_.size() < options.workers) threads_.emplace_back([this] { Work(); });
  } catch (...) {
    static_cast<void>(Stop());  // nothing has been submitted
    throw;
  }
}

PacedQueue::~PacedQueue() {
  for (const Call& call : Stop()) retrier_.GiveUp(call, {});
}

std::future<Outcome> PacedQueue::Submit(Call call) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [this] { return stopped_ || waiting_.size() < capacity_; });
  if (!stopped_) return Enqueue(std::move(call));
  lock.unlock();
  retrier_.GiveUp(call, {});
  std::promise<Outcome> outcome;
  outcome.set_value({});
  return outcome.get_future();
}

std::optional<std::future<Outcome>> PacedQueue::TrySubmit(const Call& call) {
  const std::lock_guard lock(mutex_);
  if (stopped_ || waiting_.size() >= capacity_) return std::nullopt;
  return Enqueue(call);
}

void PacedQueue::Drain() {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [this] { return Depth() == 0; });
}

std::vector<Call> PacedQueue::Stop() {
  const std::lock_guard stopping(stop_mutex_);
  std::unique_lock lock(mutex_);
  if (stopped_) return {};
  stopped_ = true;
  lock.unlock();
  pacer_.Close();
  has_work_.notify_all();
  has_room_.notify_all();
  for (std::thread& thread : threads_) thread.join();

  lock.lock();
  assert(running_ == 0);
  std::vector<Call> left;
  for (auto& [number, call] : unfinished_) left.push_back(std::move(call));
  for (Job& job : waiting_) {
    job.outcome.set_value({});
    left.push_back(std::move(job.call));
  }
  waiting_.clear();
  ReportBacklog();
  has_room_.notify_all();
  return left;
}

size_t PacedQueue::backlog() const {
  const std::lock_guard lock(mutex_);
  return Depth();
}

void PacedQueue::Work() {
  std::unique_lock lock(mutex_);
  while (!stopped_ && context_.clock->Now() < start_) context_.clock->Wait(has_work_, lock, start_);
  while (true) {
    has_work_.wait(lock, [this] { return stopped_ || !waiting_.empty(); });
    if (stopped_) return;
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    has_room_.notify_all();
    lock.unlock();
    Outcome outcome = retrier_.Run(job.call, &pacer_);
    lock.lock();
    if (outcome.ending == Ending::kStopped) unfinished_.emplace(job.number, std::move(job.call));
    job.outcome.set_value(std::move(outcome));
    --running_;
    ReportBacklog();
    has_room_.notify_all();
  }
}

std::future<Outcome> PacedQueue::Enqueue(Call call) {
  assert(!stopped_ && waiting_.size() < capacity_);
  waiting_.push_back({++submitted_, std::move(call)});
  ReportBacklog();
  has_work_.notify_one();
  return waiting_.back().outcome.get_future();
}

void PacedQueue::ReportBacklog() const {
  if (context_.events != nullptr) context_.events->Backlog(name_, Depth());
}

}  // namespace throttlewatch::client
