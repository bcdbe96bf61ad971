#include "offline/check/sample.h"

#include <algorithm>

namespace throttlewatch {
namespace {

// Long enough for a refusal, the error that follows it, and its retry.
constexpr uint64_t kLinesInRun = 16;

}  // namespace

SampledLine::SampledLine(uint64_t number, std::string_view text) : number_(number) {
  padded_.reserve(text.size() + kLinePadding);
  padded_.append(text).append(kLinePadding, ' ');
}

LogSample::LogSample(size_t max_bytes) { bytes_left_.fill(max_bytes / bytes_left_.size()); }

void LogSample::Consider(uint64_t number, std::string_view text, Reason reason) {
  const size_t bytes = text.size() + kLinePadding + sizeof(SampledLine);
  const auto has_room = [&](Reason share) {
    return share != Reason::kNone && bytes <= bytes_left_[static_cast<size_t>(share)];
  };
  // The log's length is not known in advance, so a run starts each time the line number doubles.
  if (number >= next_spread_) {
    next_spread_ = number * 2;
    if (!has_room(reason)) reason = Reason::kSpread;
  }
  if (!has_room(run_)) lines_left_ = 0;
  if (lines_left_ < kLinesInRun && has_room(reason)) {
    run_ = reason;
    lines_left_ = kLinesInRun;
  }
  if (lines_left_ == 0) return;
  --lines_left_;
  bytes_left_[static_cast<size_t>(run_)] -= bytes;
  lines_.emplace_back(number, text);
}

std::string_view LogSample::Find(uint64_t number) const {
  const auto found = std::partition_point(lines_.begin(), lines_.end(),
                                          [&](auto& line) { return line.number() < number; });
  return found != lines_.end() && found->number() == number ? found->text() : std::string_view();
}

}  // namespace throttlewatch
