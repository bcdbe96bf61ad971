// Fake clocks for the client's tests, and an event log in memory. Any thread may call them.
#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "throttlewatch/client.h"

namespace throttlewatch::client::test {

// 2027-01-15T08:00:00Z.
inline constexpr Time kEpoch{std::chrono::seconds(1'800'000'000)};

// Waiting on this clock moves it straight to the deadline. Use it when only one thread waits.
class JumpingClock : public Clock {
 public:
  Time Now() override { return now_; }
  void Wait(std::condition_variable& /*changed*/, std::unique_lock<std::mutex>& /*lock*/,
            Time deadline) override {
    now_ = std::max(Now(), deadline);
  }
  void Advance(Duration span) { now_ = Now() + span; }

 private:
  std::atomic<Time> now_ = kEpoch;
};

// Blocks each waiting thread until the test advances the clock to its deadline.
class ManualClock : public Clock {
 public:
  Time Now() override {
    const std::lock_guard lock(mutex_);
    return now_;
  }

  void Wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
            Time deadline) override {
    std::unique_lock mine(mutex_);
    if (now_ >= deadline) return;
    const auto waiter = waiters_.emplace(waiters_.end(), &changed, deadline);
    arrived_.notify_all();
    mine.unlock();
    changed.wait(lock);
    mine.lock();
    waiters_.erase(waiter);
  }

  // A thread may be in `waiters_` but not yet blocked, and would miss a single notification. So
  // this keeps notifying until every thread that is due has left the list.
  void Advance(Duration span) {
    std::unique_lock lock(mutex_);
    now_ += span;
    for (bool any = true; any;) {
      any = false;
      for (const auto& [changed, deadline] : waiters_) {
        if (deadline > now_) continue;
        changed->notify_all();
        any = true;
      }
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }

  // Returns once that many threads wait for the moment `offset` after kEpoch.
  void AwaitWaiters(int count, Duration offset) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] {
      return std::count_if(waiters_.begin(), waiters_.end(), [&](const auto& waiter) {
               return waiter.second == kEpoch + offset;
             }) >= count;
    });
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  Time now_ = kEpoch;
  std::list<std::pair<std::condition_variable*, Time>> waiters_;
};

class Log {
 public:
  explicit Log(Clock& clock)
      : clock_(clock), events_("worker", std::bind_front(&Log::Append, this), clock) {}

  Events& events() { return events_; }

  // The context's random number generator always returns `random`.
  Context context(double random = 0) {
    return {&events_, &clock_, [random] { return random; }};
  }

  std::vector<nlohmann::json> Lines(const std::string& event) {
    events_.Flush();
    const std::lock_guard lock(mutex_);
    std::vector<nlohmann::json> found;
    std::istringstream text(text_);
    for (std::string line; std::getline(text, line);) {
      if (auto json = nlohmann::json::parse(line); json["event"] == event) found.push_back(json);
    }
    return found;
  }

 private:
  bool Append(std::string_view lines) {
    const std::lock_guard lock(mutex_);
    text_ += lines;
    return true;
  }

  std::mutex mutex_;
  std::string text_;
  Clock& clock_;
  Events events_;
};

inline Response Refusal(const std::string& retry_after) {
  return {429, {{"Retry-After", retry_after}}};
}

inline Call ReadOnlyCall(std::function<Response(const Call&)> send, std::string id = "") {
  return {
      .api = "items.get", .send = std::move(send), .read_only = true, .request_id = std::move(id)};
}

inline Response Succeed(const Call& /*call*/) { return {200}; }

}  // namespace throttlewatch::client::test
