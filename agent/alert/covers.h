// One incident makes one page. This says which alerts tell nothing that another does not, as the
// inhibit rules of the example Alertmanager config do. A pure function.
#pragma once

#include "alert/alert.h"

namespace throttlewatch {

// Whether `cover` is of a kind that can stand for other alerts.
bool CanCover(const Alert& cover);

// `cover` may still be pending: the alerts that it stands for often begin a few seconds before it.
bool Covers(const Alert& cover, const Alert& alert);

}  // namespace throttlewatch
