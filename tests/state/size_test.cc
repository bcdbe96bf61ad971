// How large a save is. Each test prints the size, and the time that encoding took.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "count/options.h"
#include "state/format.h"
#include "workload.h"

namespace throttlewatch::test {
namespace {

size_t SavedBytes(std::string_view description, const SavedState& state) {
  std::string bytes;
  std::array<std::chrono::duration<double, std::milli>, 9> times;
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    bytes = EncodeState(state);
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  fmt::print("{}: {} bytes, encoded in {:.1f} ms\n", description, bytes.size(),
             times[times.size() / 2].count());
  return bytes.size();
}

size_t CountNotes(const SavedState& state) {
  return state.matches.halves.size() + state.matches.refusals.size() + state.matches.retries.size();
}

TEST(StateSize, OfTwoThousandBusyCallers) {
  const SavedState state = BusyCallers(2000);
  ASSERT_EQ(state.snapshot->callers.size(), 2000u);
  const size_t counters = SavedBytes("counters alone", {.snapshot = state.snapshot});
  EXPECT_LT(counters, 400'000u);
  EXPECT_LT(SavedBytes("with their refusals", state) - counters, 9 * CountNotes(state));
}

TEST(StateSize, OfThreeRefusalsASecondThatAreRetried) {
  EXPECT_LT(SavedBytes("retried", SteadyRefusals(Refusals::kRetried)), 85'000u);
}

TEST(StateSize, OfThreeRefusalsASecondWithoutRequestIds) {
  const SavedState state = SteadyRefusals(Refusals::kWithoutRequestIds);
  ASSERT_GE(CountNotes(state), TallyOptions().max_remembered_refusals);
  EXPECT_LT(SavedBytes("without request ids", state), 85'000u);
}

// Of each note's bytes, 8 are the hash of its request id, which cannot be compressed.
TEST(StateSize, OfThreeRefusalsASecondThatAreNeverRetried) {
  const SavedState state = SteadyRefusals(Refusals::kNeverRetried);
  ASSERT_GE(CountNotes(state), TallyOptions().max_remembered_refusals);
  EXPECT_LT(SavedBytes("never retried", state), 14 * CountNotes(state));
}

}  // namespace
}  // namespace throttlewatch::test
