// Decides which alerts need not be sent to people, so that one incident pages once. An alert
// "covers" another if it reports the same trouble with a wider scope or a clearer cause. For
// example, an alert that a provider is refusing three services covers those services' own ratio
// alerts there. It is the counterpart of the inhibit rules in the example Alertmanager config.
// Pure functions.
#pragma once

#include "alert/alert.h"

namespace throttlewatch {

// Whether `cover` is of a kind that can cover other alerts.
bool CanCover(const Alert& cover);

// CanCover(cover) must be true. `cover` may still be pending, because the alerts that it covers
// often fire a few seconds before it does.
bool Covers(const Alert& cover, const Alert& alert);

}  // namespace throttlewatch
