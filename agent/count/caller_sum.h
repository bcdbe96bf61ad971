// Adds callers together. A pure function.
#pragma once

#include "count/options.h"
#include "count/snapshot.h"

namespace throttlewatch {

// Adds the counts of `other` to `sum`, which keeps its own labels. Each series takes the earlier of
// the two births, so that counts which Prometheus has seen are not shown to it again as new.
void AddCaller(Caller& sum, const Caller& other, const TallyOptions& limits);

}  // namespace throttlewatch
