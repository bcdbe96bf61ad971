// Finds "suspects": uncounted lines that look like refusals. They are grouped into kinds by the
// format that would read them. A line within a few lines of a counted refusal is set apart, since
// it is probably about that refusal. One thread; it keeps a few kinds of line, and no line's text.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "offline/check/format_draft.h"

namespace throttlewatch {

struct Suspect {
  FormatDraft draft;
  size_t log = 0;  // with `line`, the first such line that is not next to a counted refusal
  uint64_t line = 0;
  uint64_t count = 0;
  uint64_t beside_refusals = 0;   // lines next to a counted refusal, which are not in `count`
  bool count_is_partial = false;  // the search reached its limit before the logs ended
};

class SuspectFinder {
 public:
  // Call one of these three for each line, in order.
  void OnRefusal(uint64_t line);
  void OnOtherLine(uint64_t line) {
    if (!waiting_.empty()) Settle(line);
  }
  // Returns whether the line may become the first of its kind, and so should be in the sample.
  bool OnUncounted(size_t log, uint64_t line, std::string_view text);

  void EndLog();

  // The most frequent comes first.
  std::vector<Suspect> Take();

 private:
  // A line that is yet to be counted, because a refusal may still follow it closely.
  struct Waiting {
    size_t kind;
    size_t log;
    uint64_t line;
  };

  // Counts the waiting lines that are too far before `line` for a refusal there to explain them.
  void Settle(uint64_t line);

  std::vector<Suspect> kinds_;
  std::vector<Waiting> waiting_;
  uint64_t explained_until_ = 0;  // the last line that the latest counted refusal accounts for
  uint64_t examined_ = 0;
};

}  // namespace throttlewatch
