// A looser test for a refusal than the decoder's, for lines that were not counted. It can afford
// to be: a wrong guess here is only a suggestion, while one in the decoder would page someone.
// Pure functions.
//
// A draft's pattern is printed, and any word on a line could be a secret. So a pattern holds only
// words from fixed lists, an exception's class name, and punctuation.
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
