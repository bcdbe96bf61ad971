// The examples in docs/counting.md give the counts that the page says they do.
#include <gtest/gtest.h>

#include <sstream>

#include "count/counter.h"
#include "support/files.h"

namespace throttlewatch::test {
namespace {

std::string CountsInWords(Counter& counter) {
  const auto count = [&](const char* metric) { return static_cast<uint64_t>(counter.Sum(metric)); };
  return "This counts as " + Plural(count("requests_total"), "attempt") + ", " +
         Plural(count("rate_limited_total"), "refusal") + " and " +
         Plural(count("retries_total"), "retry", "retries");
}

// An example is a block fenced as "log", and the paragraph after it begins with its counts.
TEST(CountingRules, TheManualsExamplesCountAsItSays) {
  std::istringstream page(ReadFile(SourcePath("docs/counting.md")));
  int examples = 0;
  for (std::string line; std::getline(page, line);) {
    if (line != "```log") continue;
    Counter counter;
    while (std::getline(page, line) && line != "```") counter.Feed(line);
    std::getline(page >> std::ws, line);
    const std::string counts = CountsInWords(counter);
    EXPECT_EQ(line.substr(0, counts.size()), counts) << "example " << examples + 1;
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace throttlewatch::test
