// Infers the limiter of each pool or caller that was refused. A pure function of the report.
#pragma once

#include "offline/report/report.h"

namespace throttlewatch {

// A limiter counts all who share its quota, so a pool's whole traffic is tried first. Where that
// fits none, the provider may limit each endpoint, and each caller is tried alone.
void InferLimiters(Report& report);

}  // namespace throttlewatch
