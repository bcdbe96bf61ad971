#include "offline/trace/call_chains.h"

#include <algorithm>

namespace throttlewatch {
namespace {

// With no Retry-After, a failure is not expected to be retried later than this.
constexpr Duration kLongestBackoff = std::chrono::minutes(1);

// A longer chain starts again, so that a call that is retried for ever does not keep every link.
constexpr size_t kLongestChain = 100;

// Whether ids show that the two are attempts of one call. `retryOf` names either the attempt just
// before or the call's first attempt. In the second case all the retries have the same `retryOf`.
bool IsNamedBy(const ChainLink& failure, const ChainLink& retry) {
  if (retry.retry_of == 0) return retry.request_id != 0 && retry.request_id == failure.request_id;
  return retry.retry_of == failure.attempt_id || retry.retry_of == failure.request_id ||
         retry.retry_of == failure.retry_of;
}

bool IsTooOld(const TraceStep& failure, Time now) {
  const Duration wait = FromSeconds(2 * std::fmax(failure.retry_after_seconds, 0));
  return failure.at != kNoTime && now != kNoTime && now - failure.at > kLongestBackoff + wait;
}

bool CouldPrecede(const ChainLink& failure, const ChainLink& retry) {
  const TraceStep& step = failure.step;
  return !step.gave_up && step.attempt + 1 == retry.step.attempt && !IsTooOld(step, retry.step.at);
}

}  // namespace

void CallChains::Attach(ChainLink& link, Ids ids) {
  const auto found = waiting_.find(link.caller);
  if (found == waiting_.end()) return;
  auto& waiting = found->second;
  // Drop the failures that are too old to be retried. One that has an id for `retryOf` to name, or
  // is part of the traced call, is kept however long its retry takes.
  while (!waiting.empty() && waiting.front()->attempt_id == 0 && !waiting.front()->is_wanted &&
         IsTooOld(waiting.front()->step, link.step.at)) {
    waiting.pop_front();
  }
  const auto named = std::find_if(waiting.rbegin(), waiting.rend(),
                                  [&](const auto& failure) { return IsNamedBy(*failure, link); });
  auto before = named != waiting.rend() ? std::prev(named.base()) : waiting.end();
  bool is_sure = before != waiting.end();
  // No id links them, so go by attempt number. If several failures fit, the oldest is removed
  // without being linked, and the rest are marked so that none is later taken for a sure match.
  if (!is_sure && link.retry_of == 0 && ids == Ids::kMayChange) {
    const auto could_precede = [&](const auto& failure) { return CouldPrecede(*failure, link); };
    before = std::ranges::find_if(waiting, could_precede);
    is_sure = std::ranges::count_if(waiting, could_precede) == 1 && !(*before)->is_ambiguous;
    for (const auto& failure : waiting) failure->is_ambiguous |= !is_sure && could_precede(failure);
  }
  if (before == waiting.end()) return;
  if (is_sure) {
    link.is_wanted = link.is_wanted || (*before)->is_wanted;
    link.length = (*before)->length % kLongestChain + 1;
    if (link.length > 1) link.before = *before;
  }
  waiting.erase(before);
}

void CallChains::Await(const std::shared_ptr<ChainLink>& link) {
  auto& waiting = waiting_[link->caller];
  if (waiting.size() == kMostWaiting) waiting.pop_front();
  waiting.push_back(link);
}

}  // namespace throttlewatch
