// Includes the whole client library: cache, batcher, paced queue, retries and events.
#pragma once

#include "throttlewatch/batcher.h"
#include "throttlewatch/cache.h"
#include "throttlewatch/events.h"
#include "throttlewatch/queue.h"
#include "throttlewatch/retry.h"
