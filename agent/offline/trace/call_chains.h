// Links each retry to the attempt before it, so that `trace` can show a whole call. Providers give
// each attempt a new id, so the two often have no id in common. The link then comes from the SDK's
// `retryOf` field, or from the attempt numbers if only one recent failure fits.
//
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
  // Hashes of the event's ids, or 0 for one that it lacks.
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

  // For a retry. Sets `link.before` if it is certain which waiting failure is the attempt before.
  void Attach(ChainLink& link, Ids ids);

  // For a failure. Keeps it for a later retry to be attached to.
  void Await(const std::shared_ptr<ChainLink>& link);

 private:
  boost::unordered_flat_map<uint64_t, std::deque<std::shared_ptr<ChainLink>>>
      waiting_;  // by caller
};

}  // namespace throttlewatch
