// Tells a token bucket from a leaky bucket. The two refuse exactly the same requests, so outcomes
// cannot separate them. They differ in what they do with a burst: a token bucket serves it at once,
// while a leaky bucket queues it, so that each request takes longer than the one before. This looks
// for that delay in the requests' durations. A pure function.
#pragma once

#include "offline/inference/candidate.h"
#include "offline/inference/queueing.h"

namespace throttlewatch {

enum class BucketKind : uint8_t { kToken, kLeaky, kCannotTell };

struct BucketVerdict {
  BucketKind kind;
  QueueFit queue;  // for kLeaky
};

// `bucket` is a token bucket that fits the timeline's refusals.
BucketVerdict ClassifyBucket(const Timeline& timeline, const Candidate& bucket);

}  // namespace throttlewatch
