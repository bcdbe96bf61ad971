// Remembers fetched values for a time. Any thread may call it. It holds `max_entries`, and the
// least recently used goes first.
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

  // On a miss this thread calls `fetch`, and others that want the key wait for its result, which
  // counts as a hit. A fetch fails by returning nothing or by throwing: they all get that failure,
  // and it is not kept. It must not ask for its own key.
  std::optional<Value> Get(const Key& key, const std::function<std::optional<Value>()>& fetch) {
    std::unique_lock lock(mutex_);
    if (const Value* value = Find(key)) {
      Count(true);
      return *value;
    }
    if (const auto found = fetches_.find(key); found != fetches_.end()) {
      const std::shared_ptr<Fetch> theirs = found->second;
      Count(true);
      lock.unlock();
      return theirs->result.get();
    }
    const auto mine = std::make_shared<Fetch>();
    fetches_.emplace(key, mine);
    Count(false);
    lock.unlock();
    try {
      std::optional<Value> value = fetch();
      Finish(key, mine, value);
      mine->promise.set_value(value);
      return value;
    } catch (...) {
      Finish(key, mine, std::nullopt);
      mine->promise.set_exception(std::current_exception());
      throw;
    }
  }

  // A fetch that is under way may have read the old value, so its result is not kept either.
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

  void Count(bool hit) const {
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
