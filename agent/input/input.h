// A place that lines come from: files, UDP or standard input. An input reads by itself on the
// ingest loop, and hands its lines to a LineSink. Ingest thread only.
#pragma once

#include <functional>
#include <vector>

#include "common/time.h"
#include "input/status.h"

namespace throttlewatch {

// An input calls this before it hands over lines. It reads the clock, and sets that as the arrival
// time of the lines that follow.
using ArrivalClock = std::function<Time()>;

class Input {
 public:
  virtual ~Input() = default;

  // Adds what this input has counted since the agent started to `totals`.
  virtual void AddTotals(InputTotals& /*totals*/) {}

  // Called before the agent stops: reads whatever could not be read again after a restart.
  virtual void Drain() {}
};

}  // namespace throttlewatch
