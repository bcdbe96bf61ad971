// Adds callers together. A pure function.
#pragma once

#include "count/options.h"
#include "count/snapshot.h"

namespace throttlewatch {

// `sum` keeps its own labels. Each of its series is then as old as the older of the two, so that
// counts which Prometheus has seen are not shown to it again as new.
void AddCaller(Caller& sum, const Caller& other, const TallyOptions& limits);

}  // namespace throttlewatch
