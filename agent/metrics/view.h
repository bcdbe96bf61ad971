// One consistent look at the agent: what it has counted, and how it is doing. Any thread may read
// it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "alert/alert.h"
#include "count/snapshot.h"
#include "input/status.h"

namespace throttlewatch {

struct View {
  std::shared_ptr<const Snapshot> snapshot;
  size_t max_callers = 0;
  double snapshot_seconds = 0;  // how long ingest paused for it
  std::vector<InputStatus> inputs;
  std::map<std::string, CauseCounts> lines_by_input;
  std::string config_path;  // empty with no file
  InputTotals input_totals;
  std::string udp_address;  // empty if UDP is off
  std::shared_ptr<const AlertStatus> alerts = std::make_shared<AlertStatus>();
  std::optional<bool> state_healthy;  // empty with no state
  uint64_t state_failures = 0;
  bool reload_succeeded = true;
  bool has_old_backlog = false;  // lines from a long downtime are still being read
  // The input that reading is stuck on, if any. The rest of the view is then from before that.
  std::string stuck_input;
  std::optional<uint64_t> scrapes_seen;  // see Snapshot::Introduces
};

}  // namespace throttlewatch
