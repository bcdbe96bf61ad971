// States of a realistic size, made by playing random traffic through a real tally. The same
// arguments give the same state.
#pragma once

#include "state/format.h"

namespace throttlewatch::test {

// Callers that have each sent between 1 and 100 requests a second for longer than their longest
// window, with durations, quotas and four status codes. Every one of them has refusals, about 2% of
// its requests, and the refusals have request ids and are never retried, so their ring is full.
SavedState BusyCallers(int callers);

enum class Refusals : uint8_t {
  kRetried,            // each has a request id, and is retried with that id
  kNeverRetried,       // each has a request id
  kWithoutRequestIds,  // and never retried
};

// Ten callers that have had 3 refusals a second between them for longer than a refusal is kept.
SavedState SteadyRefusals(Refusals refusals);

}  // namespace throttlewatch::test
