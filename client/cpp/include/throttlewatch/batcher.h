// Collects items into batches, and sends one batch at a time on a background thread. Any thread may
// call it, except from inside the Send function. It holds at most `capacity` waiting items, plus
// the batch that is being sent.
#pragma once

#include <deque>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

#include "throttlewatch/events.h"

namespace throttlewatch::client {

struct BatchOptions {
  std::string name = "batch";  // the `queue` label of its backlog metric
  size_t max_items = 100;
  Duration max_age = std::chrono::milliseconds(50);  // how long an item waits for others
  size_t capacity = 10000;
};

template <typename Item, typename Result>
class Batcher {
 public:
  // Sends one batch, and returns a result for each item, in order. If it throws, the future of
  // every item in the batch gets the exception.
  using Send = std::function<std::vector<Result>(const std::vector<Item>&)>;

  // Throws std::invalid_argument unless `max_items` is from 1 to `capacity`.
  Batcher(BatchOptions options, Send send, const Context& context = {})
      : options_(std::move(options)),
        send_(std::move(send)),
        clock_(*context.clock),
        events_(context.events) {
    if (options_.max_items == 0 || options_.capacity < options_.max_items) {
      throw std::invalid_argument("a batcher's max_items must be from 1 to its capacity");
    }
    thread_ = std::thread([this] { Work(); });
  }

  // Sends the items that are still waiting.
  ~Batcher() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    has_work_.notify_one();
    thread_.join();
  }

  // Blocks while `capacity` items are waiting.
  std::future<Result> Add(Item item) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return waiting_.size() < options_.capacity; });
    waiting_.push_back({std::move(item), clock_.Now() + options_.max_age});
    ReportBacklog();
    if (waiting_.size() == 1 || waiting_.size() == options_.max_items) has_work_.notify_one();
    return waiting_.back().result.get_future();
  }

 private:
  struct Waiting {
    Item item;
    Time due;
    std::promise<Result> result{};
  };

  void Work() {
    std::unique_lock lock(mutex_);
    while (!closing_ || !waiting_.empty()) {
      if (waiting_.empty()) {
        has_work_.wait(lock);
      } else if (!closing_ && waiting_.size() < options_.max_items &&
                 clock_.Now() < waiting_.front().due) {
        clock_.Wait(has_work_, lock, waiting_.front().due);
      } else {
        std::vector<Item> items;
        std::vector<std::promise<Result>> promises;
        for (; !waiting_.empty() && items.size() < options_.max_items; waiting_.pop_front()) {
          items.push_back(std::move(waiting_.front().item));
          promises.push_back(std::move(waiting_.front().result));
        }
        ReportBacklog();
        has_room_.notify_all();
        lock.unlock();
        Deliver(items, promises);
        lock.lock();
      }
    }
  }

  void Deliver(const std::vector<Item>& items, std::vector<std::promise<Result>>& promises) {
    size_t fulfilled = 0;
    try {
      std::vector<Result> results = send_(items);
      if (results.size() != items.size()) {
        throw std::length_error("a batch of " + std::to_string(items.size()) + " items got " +
                                std::to_string(results.size()) + " results; return one for each");
      }
      for (; fulfilled < items.size(); ++fulfilled)
        promises[fulfilled].set_value(std::move(results[fulfilled]));
    } catch (...) {
      for (; fulfilled < items.size(); ++fulfilled)
        promises[fulfilled].set_exception(std::current_exception());
    }
  }

  void ReportBacklog() const {
    if (events_ != nullptr) events_->Backlog(options_.name, waiting_.size());
  }

  const BatchOptions options_;
  const Send send_;
  Clock& clock_;
  Events* const events_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::deque<Waiting> waiting_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace throttlewatch::client
