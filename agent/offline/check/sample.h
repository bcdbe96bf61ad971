// The lines of one log that `check` keeps in memory to try settings on, since a pipe cannot be read
// twice. They are the log's first lines, and short runs of consecutive lines from later on. One
// thread; the byte limit given to the constructor bounds it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/line_sink.h"

namespace throttlewatch {

class SampledLine {
 public:
  SampledLine(uint64_t number, std::string_view text);

  uint64_t number() const { return number_; }
  // It is padded, as the decoder requires.
  std::string_view text() const { return {padded_.data(), padded_.size() - kLinePadding}; }

 private:
  uint64_t number_;
  std::string padded_;
};

class LogSample {
 public:
  // Why a run of lines is kept. kSpread runs sample the rest of the log at growing intervals. Each
  // reason has its own share of the memory, so that a storm of refusals cannot crowd out a kind of
  // line that first appears after it.
  enum class Reason : uint8_t { kStartOfLog, kSpread, kRefusal, kNewKindOfLine, kNone };

  explicit LogSample(size_t max_bytes);

  // Call it for every line, in order. A `reason` other than kNone starts a run at this line.
  void Offer(uint64_t number, std::string_view text, Reason reason) {
    if (lines_left_ > 0 || reason != Reason::kNone || number >= next_spread_) {
      Consider(number, text, reason);
    }
  }

  const std::vector<SampledLine>& lines() const { return lines_; }

  // Empty if that line was not kept.
  std::string_view Find(uint64_t number) const;

 private:
  void Consider(uint64_t number, std::string_view text, Reason reason);

  std::vector<SampledLine> lines_;
  std::array<size_t, static_cast<size_t>(Reason::kNone)> bytes_left_{};
  Reason run_ = Reason::kStartOfLog;
  uint64_t lines_left_ = UINT64_MAX;  // in the run
  uint64_t next_spread_ = 1;
};

}  // namespace throttlewatch
