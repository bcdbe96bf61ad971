// The whole client library: cache, batch, pace through a queue, and only then retry.
#pragma once

#include "throttlewatch/batcher.h"
#include "throttlewatch/cache.h"
#include "throttlewatch/events.h"
#include "throttlewatch/queue.h"
#include "throttlewatch/retry.h"
