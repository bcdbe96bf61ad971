#include "count/catch_up.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"

namespace throttlewatch {

void CatchUp::Add(Tally& tally, const Event& event, Time logged, Time now) {
  // Clamp the time, since a line with none or with the wrong zone was still written after the agent
  // stopped, and before now.
  const Time written = std::min(std::max(logged, down_since_), now);
  const Tally::Counted& counted = tally.AddLate(event, now, written);
  if (counted.caller == nullptr || written > started_) return;
  requests_ += counted.verdict.requests - counted.moved.requests;
  const uint64_t refused = counted.verdict.rate_limited - counted.moved.rate_limited;
  if (refused == 0) return;
  Counts& counts = refused_[{counted.caller->service, counted.caller->name}];
  counts.refused += refused;
  if (logged == kNoTime) return;
  counts.first_refusal = std::min(counts.first_refusal, written);
  counts.last_refusal = std::max(counts.last_refusal, written);
}

std::string CatchUp::Summary() const {
  if (requests_ == 0) return "";
  uint64_t refused = 0;
  for (const auto& [caller, counts] : refused_) refused += counts.refused;
  std::string text = fmt::format("caught up on {} of downtime; requests: {}, refused: {}",
                                 FormatSpan(Seconds(started_ - down_since_)),
                                 FormatCount(requests_), FormatCount(refused));
  if (refused == 0) return text;
  const auto& [caller, counts] = *std::max_element(
      refused_.begin(), refused_.end(),
      [](const auto& a, const auto& b) { return a.second.refused < b.second.refused; });
  text += fmt::format("; {} on {} had the most, {}", caller.first, caller.second,
                      FormatCount(counts.refused));
  if (counts.last_refusal == kNoTime) return text;
  return fmt::format("{}, from {} to {}", text, FormatTime(counts.first_refusal),
                     FormatTime(counts.last_refusal));
}

}  // namespace throttlewatch
