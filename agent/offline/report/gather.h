// Reads the logs for `report`, and notes what each caller, pool, cache and queue did. It judges
// nothing. One thread; its memory depends on the number of callers, and not on the logs' length.
#pragma once

#include "offline/report/report.h"

namespace throttlewatch {

// A report with its coverage, timeline, callers, pools, caches and queues. Throws UserError.
Report GatherReport(const ReadRequest& request);

}  // namespace throttlewatch
