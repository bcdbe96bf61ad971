// The lines that a host's programs write when they have nothing to say about calls. A pure
// function.
#pragma once

#include <string>

#include "bench/load/shapes.h"

namespace throttlewatch::bench {

// An error message if the record is a refusal, and otherwise one of many kinds of line, which the
// record's id chooses. `timestamp` is in ISO form, with milliseconds and no zone.
std::string HostLine(const Record& record, const std::string& timestamp);

}  // namespace throttlewatch::bench
