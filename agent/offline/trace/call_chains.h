// Ties each retry to the attempt before it, where the two have different ids. Providers give each
// attempt a new id, so only `retryOf` or the attempts' numbers can show that they are one call.
// One thread; it holds the latest kMostWaiting failures of each caller.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <memory>

#include "offline/trace/trace.h"

namespace throttlewatch {

// One attempt, and through `before`, the attempts of its call that came before it.
struct ChainLink {
  TraceStep step;  // with no caller or file, to keep it small
  size_t log = 0;
  uint64_t caller = 0;
  // Hashes, or 0.
  uint64_t request_id = 0;
  uint64_t attempt_id = 0;
  uint64_t retry_of = 0;
  std::shared_ptr<ChainLink> before;
  size_t length = 1;
  bool is_wanted = false;     // it is of the call that is being traced
  bool is_ambiguous = false;  // a retry came that could be its own or another call's
};

class CallChains {
 public:
  static constexpr size_t kMostWaiting = 256;

  // Whether a caller's retries are known to keep the id of their call.
  enum class Ids { kMayChange, kAreKept };

  // Sets `link.before`, if one waiting failure can be told to be the attempt before it.
  void Attach(ChainLink& link, Ids ids);

  // For a failure, which may yet be retried.
  void Await(const std::shared_ptr<ChainLink>& link);

 private:
  boost::unordered_flat_map<uint64_t, std::deque<std::shared_ptr<ChainLink>>>
      waiting_;  // by caller
};

}  // namespace throttlewatch
