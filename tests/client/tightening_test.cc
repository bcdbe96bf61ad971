// Checks the pacer against the bounds in "How well it paces" (docs/client.md), in simulated time.
// There is no single bound: the share refused and the quota used depend on the provider's headers
// and on the length of its window. Each bound must hold for every limit and limiter separately.
//
// The ranges of seeds are kept apart, so that the test does not pass merely by construction:
//
//   0 to 99          tuned the pacer's constants
//   1000 to 1499     set the bounds below
//   10000 to 10499   tested the bounds; this test runs the first 100 of them by default
//   20000 to 20499   confirmed the bounds
//
// To run another range, set THROTTLEWATCH_FIRST_SEED and THROTTLEWATCH_SEEDS (how many).
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "client/simulation.h"

namespace throttlewatch::client::test {
namespace {

// As a bound, `refused` is a maximum and `used` is a minimum.
struct Percentages {
  double refused = 0;  // of the requests; with `page_seconds`, the peak that the status page shows
  double used = 0;     // of the quota
};

// `median` is the worst median that seeds 1000 to 1499 gave for any limit and limiter, with a
// margin for sampling error: a quarter more refused, and 2 points less used. `in_99_of_100` is
// their worst single run, rounded outwards. Rare runs are worse, so it is not a bound on every run.
struct Bounds {
  Percentages median;
  Percentages in_99_of_100;
};

// Fewer runs cannot test a bound on 99 runs in 100, and their median varies by more than the
// margin.
constexpr uint64_t kFewestSeeds = 100;

constexpr auto kLimiters = std::to_array<std::pair<LimiterKind, std::string_view>>({
    {LimiterKind::kFixedWindow, "fixed window"},
    {LimiterKind::kSlidingWindow, "sliding window"},
    {LimiterKind::kTokenBucket, "token bucket"},
    {LimiterKind::kLeakyBucket, "leaky bucket"},
});

std::vector<Scenario> LongWindows(Headers headers) {
  return {{.headers = headers, .limit = 10, .window_seconds = 60},
          {.headers = headers, .limit = 60, .window_seconds = 60},
          {.headers = headers, .limit = 1000, .window_seconds = 60},
          {.headers = headers, .limit = 50, .window_seconds = 10}};
}

std::vector<Scenario> ShortWindows(Headers headers) {
  return {{.headers = headers, .limit = 10, .window_seconds = 1},
          {.headers = headers, .limit = 20, .window_seconds = 1},
          {.headers = headers, .limit = 100, .window_seconds = 1},
          {.headers = headers, .limit = 80, .window_seconds = 2}};
}

// The demo's limit with its 30 s status page, and a longer limit with the default 5 minutes.
std::vector<Scenario> StatusPages(Headers headers) {
  return {{.headers = headers,
           .limit = 80,
           .window_seconds = 2,
           .max_tightening = 4,
           .max_latency = 0.02,
           .page_seconds = 30},
          {.headers = headers, .limit = 600, .window_seconds = 60, .page_seconds = 300}};
}

uint64_t NumberFromEnvironment(const char* name, uint64_t fallback) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : fallback;
}

// Runs one scenario on every seed, prints its figures and checks them.
void ExpectScenarioWithin(Scenario scenario, std::string_view limiter_name, const Bounds& bounds) {
  const uint64_t first_seed = NumberFromEnvironment("THROTTLEWATCH_FIRST_SEED", 10'000);
  const uint64_t seeds = NumberFromEnvironment("THROTTLEWATCH_SEEDS", kFewestSeeds);
  ASSERT_GE(seeds, kFewestSeeds);
  std::vector<double> refused;
  std::vector<double> used;
  uint64_t outside = 0;
  for (scenario.seed = first_seed; scenario.seed < first_seed + seeds; ++scenario.seed) {
    const Figures run = Simulate(scenario);
    refused.push_back(100 * (scenario.page_seconds > 0 ? run.worst_on_page : run.refused));
    used.push_back(100 * run.used);
    if (refused.back() > bounds.in_99_of_100.refused || used.back() < bounds.in_99_of_100.used) {
      ++outside;
    }
  }
  std::sort(refused.begin(), refused.end());
  std::sort(used.begin(), used.end());
  const Percentages median{.refused = refused[seeds / 2], .used = used[seeds / 2]};

  const std::string figures = fmt::format(
      "{:4} in {:2} s, {:14}  refused: median {:.2f}%, worst {:.2f}%  used: median {:5.1f}%, "
      "worst {:5.1f}%  outside the bounds: {} of {}",
      scenario.limit, scenario.window_seconds, limiter_name, median.refused, refused.back(),
      median.used, used.front(), outside, seeds);
  fmt::print("{}\n", figures);
  EXPECT_LE(median.refused, bounds.median.refused) << figures;
  EXPECT_GE(median.used, bounds.median.used) << figures;
  EXPECT_LE(outside, seeds / 100) << figures;
}

void ExpectWithin(const std::vector<Scenario>& scenarios, const Bounds& bounds) {
  for (Scenario scenario : scenarios) {
    for (const auto& [limiter, name] : kLimiters) {
      scenario.limiter = limiter;
      ExpectScenarioWithin(scenario, name, bounds);
    }
  }
}

TEST(ClientTightening, LongWindowsWithRemainingStayWithinTheDocumentedBounds) {
  ExpectWithin(LongWindows(Headers::kRemaining), {.median = {.refused = 0.2, .used = 87},
                                                  .in_99_of_100 = {.refused = 0.5, .used = 80}});
}

TEST(ClientTightening, ShortWindowsWithRemainingStayWithinTheDocumentedBounds) {
  ExpectWithin(ShortWindows(Headers::kRemaining), {.median = {.refused = 0.3, .used = 84},
                                                   .in_99_of_100 = {.refused = 1.0, .used = 60}});
}

TEST(ClientTightening, LongWindowsWithOnlyRetryAfterStayWithinTheDocumentedBounds) {
  ExpectWithin(
      LongWindows(Headers::kOnlyRetryAfter),
      {.median = {.refused = 0.6, .used = 86}, .in_99_of_100 = {.refused = 1.5, .used = 80}});
}

TEST(ClientTightening, ShortWindowsWithOnlyRetryAfterStayWithinTheDocumentedBounds) {
  ExpectWithin(
      ShortWindows(Headers::kOnlyRetryAfter),
      {.median = {.refused = 0.8, .used = 82}, .in_99_of_100 = {.refused = 2.0, .used = 70}});
}

TEST(ClientTightening, LongWindowsWithNoHeadersStayWithinTheDocumentedBounds) {
  ExpectWithin(LongWindows(Headers::kNone), {.median = {.refused = 2.9, .used = 73},
                                             .in_99_of_100 = {.refused = 6.5, .used = 40}});
}

TEST(ClientTightening, ShortWindowsWithNoHeadersStayWithinTheDocumentedBounds) {
  ExpectWithin(ShortWindows(Headers::kNone), {.median = {.refused = 1.1, .used = 78},
                                              .in_99_of_100 = {.refused = 3.0, .used = 60}});
}

TEST(ClientTightening, StatusPagesWithRemainingStayWithinTheDocumentedBounds) {
  ExpectWithin(StatusPages(Headers::kRemaining), {.median = {.refused = 0.2, .used = 87},
                                                  .in_99_of_100 = {.refused = 0.5, .used = 85}});
}

TEST(ClientTightening, StatusPagesWithOnlyRetryAfterStayWithinTheDocumentedBounds) {
  ExpectWithin(
      StatusPages(Headers::kOnlyRetryAfter),
      {.median = {.refused = 0.7, .used = 82}, .in_99_of_100 = {.refused = 1.5, .used = 80}});
}

}  // namespace
}  // namespace throttlewatch::client::test
