#include "offline/report/window_guess.h"

#include <cmath>

#include "common/text.h"

namespace throttlewatch {
namespace {

constexpr double kMinute = 60;
constexpr uint32_t kMostReadingsTried = 2000;
constexpr double kLeastShareThatFits = 0.8;
// The usual windows differ by more than this.
constexpr double kTolerance = 0.15;

constexpr auto kWindowsInNames = std::to_array<std::pair<std::string_view, double>>(
    {{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86400}, {"daily", 86400}});

}  // namespace

void WindowGuess::Read(const QuotaReading& reading, Time at) {
  if (reading.window_seconds > 0) stated_ = reading.window_seconds;
  const double reset =
      Known(reading.reset_after) ? reading.reset_after : reading.reset_at - EpochSeconds(at);
  if (!Known(reset)) return;
  longest_reset_ = std::max(longest_reset_, reset);
  const double spent = reading.limit - reading.remaining;
  if (!(spent > 0) || readings_ == kMostReadingsTried) return;
  ++readings_;
  const bool is_rounded = !Known(reading.reset_after) || reset == std::floor(reset);
  for (size_t i = 0; i < fits_.size(); ++i) {
    const double seconds_each = static_cast<double>(kUsualWindowSeconds[i]) / reading.limit;
    // `remaining` is rounded down, so up to one fewer has been spent.
    const double shortest = (1 - kTolerance) * (spent - 1) * seconds_each - (is_rounded ? 1 : 0);
    const double longest = (1 + kTolerance) * spent * seconds_each + (is_rounded ? 1 : 0);
    if (reset >= shortest && reset <= longest) ++fits_[i];
  }
}

// Whole seconds may fit several windows. Of those, a minute is the likeliest, and then the
// shortest.
double WindowGuess::BucketWindow() const {
  constexpr double kNearlyAsMany = 0.98;
  const uint32_t most = *std::ranges::max_element(fits_);
  if (most == 0 || most < kLeastShareThatFits * readings_) return kUnknown;
  double window = kUnknown;
  for (size_t i = 0; i < fits_.size(); ++i) {
    const auto seconds = static_cast<double>(kUsualWindowSeconds[i]);
    const bool can_be = seconds + 1 >= longest_reset_ && fits_[i] >= kNearlyAsMany * most;
    if (can_be && (!Known(window) || seconds == kMinute)) window = seconds;
  }
  return window;
}

double WindowGuess::Guess(std::string_view dimension) const {
  if (Known(stated_)) return stated_;
  for (const auto& [word, seconds] : kWindowsInNames) {
    if (Contains(dimension, word)) return seconds;
  }
  if (const double window = BucketWindow(); Known(window)) return window;
  if (longest_reset_ < 1 - kTolerance) return kUnknown;
  for (const int64_t seconds : kUsualWindowSeconds) {
    // Two clocks, and a rounding, may each add a little to a reset.
    const auto window = static_cast<double>(seconds);
    if (window + std::min(window / 2, 1.5) >= longest_reset_) return window;
  }
  return kUnknown;
}

// The providers of language models count their requests and tokens by the minute.
double UsualWindow(std::string_view dimension) {
  return dimension == "requests" || dimension.ends_with("tokens") ? kMinute : kUnknown;
}

}  // namespace throttlewatch
