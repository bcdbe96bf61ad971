// Caches fetched values for `ttl`. Any thread may call it. It holds at most `max_entries`, and
// evicts the least recently used.
#pragma once

#include <future>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>

#include "throttlewatch/events.h"

namespace throttlewatch::client {

struct CacheOptions {
  std::string name = "default";
  Duration ttl = std::chrono::minutes(1);
  size_t max_entries = 10000;
};

template <typename Key, typename Value>
class Cache {
 public:
  explicit Cache(CacheOptions options = {}, Context context = {})
      : options_(std::move(options)), context_(std::move(context)) {}

  // Returns the cached value, or on a miss calls `fetch` on this thread. Other threads that ask for
  // the key meanwhile wait for that result, and count as hits. If `fetch` throws or returns
  // nothing, all of them get the same failure and nothing is cached. `fetch` must not call Get with
  // the same key, which would deadlock.
  std::optional<Value> Get(const Key& key, const std::function<std::optional<Value>()>& fetch) {
    std::unique_lock lock(mutex_);
    if (const Value* value = Find(key)) {
      ReportLookUp(/*hit=*/true);
      return *value;
    }
    if (const auto found = fetches_.find(key); found != fetches_.end()) {
      const std::shared_ptr<Fetch> other_fetch = found->second;
      ReportLookUp(/*hit=*/true);
      lock.unlock();
      return other_fetch->result.get();
    }
    const auto own_fetch = std::make_shared<Fetch>();
    fetches_.emplace(key, own_fetch);
    ReportLookUp(/*hit=*/false);
    lock.unlock();
    try {
      std::optional<Value> value = fetch();
      Finish(key, own_fetch, value);
      own_fetch->promise.set_value(value);
      return value;
    } catch (...) {
      Finish(key, own_fetch, std::nullopt);
      own_fetch->promise.set_exception(std::current_exception());
      throw;
    }
  }

  // Removes the key. A fetch of it that is in progress may have read the old value, so that result
  // will not be cached either.
  void Invalidate(const Key& key) {
    const std::lock_guard lock(mutex_);
    fetches_.erase(key);
    Erase(key);
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    fetches_.clear();
    index_.clear();
    entries_.clear();
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

 private:
  struct Entry {
    Key key;
    Value value;
    Time stored_at;
  };

  struct Fetch {
    std::promise<std::optional<Value>> promise;
    std::shared_future<std::optional<Value>> result = promise.get_future().share();
  };

  const Value* Find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    if (context_.clock->Now() - found->second->stored_at >= options_.ttl) {
      Erase(key);
      return nullptr;
    }
    entries_.splice(entries_.begin(), entries_, found->second);
    return &entries_.front().value;
  }

  void Finish(const Key& key, const std::shared_ptr<Fetch>& fetch,
              const std::optional<Value>& value) {
    const std::lock_guard lock(mutex_);
    const auto current = fetches_.find(key);
    // The key was invalidated while this fetch ran.
    if (current == fetches_.end() || current->second != fetch) return;
    fetches_.erase(current);
    if (!value) return;
    entries_.push_front({key, *value, context_.clock->Now()});
    index_.emplace(key, entries_.begin());
    if (entries_.size() > options_.max_entries) Erase(entries_.back().key);
  }

  void Erase(const Key& key) {
    if (const auto node = index_.extract(key)) entries_.erase(node.mapped());
  }

  void ReportLookUp(bool hit) const {
    if (context_.events != nullptr) context_.events->LookedUp(options_.name, hit);
  }

  const CacheOptions options_;
  const Context context_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // the most recently used first
  std::unordered_map<Key, typename std::list<Entry>::iterator> index_;
  std::unordered_map<Key, std::shared_ptr<Fetch>> fetches_;
};

}  // namespace throttlewatch::client
