// A series as inline SVG, with no script. Pure functions; no text from logs goes in.
#pragma once

#include <string>

#include "offline/logs/merge.h"
#include "offline/report/series.h"

namespace throttlewatch {

enum class Plot : uint8_t { kRequests, kRefusedRatio, kHitRatio, kDepth };

// A <figure>. `mark` is a moment to draw a line at, or kNoTime. Empty if the series is.
std::string Chart(const Series& series, Plot plot, const Coverage& coverage, Time mark = kNoTime);

}  // namespace throttlewatch
