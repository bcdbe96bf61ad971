// A looser test for a refusal than the decoder's, for lines that were not counted. A wrong guess
// here costs the user a glance, while one in the decoder would page them. Pure.
//
// A draft's pattern is printed, so it never copies a word just because it is on the line. It holds
// only words from fixed lists, an exception's class name, and punctuation.
#pragma once

#include <optional>
#include <string_view>

#include "offline/check/format_draft.h"

namespace throttlewatch {

// Quick enough for every line. If it is false, DraftFormatFor would find nothing. `line` must be
// padded (kLinePadding).
bool MayLookLikeRefusal(std::string_view line);

// A format for lines like this one, if it looks like a refusal. It is slow.
std::optional<FormatDraft> DraftFormatFor(std::string_view line);

}  // namespace throttlewatch
