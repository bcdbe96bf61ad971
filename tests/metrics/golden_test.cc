// A renamed or reshaped metric shows in review as a change to tests/data/metrics.txt.
#include <gmock/gmock.h>

#include <cstdlib>

#include "count/counter.h"
#include "metrics/catalogue.h"
#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::test {
namespace {

std::string ExampleMetrics() {
  Counter counter;
  counter.Feed(ReadFile(SourcePath("docs/example.log")));
  counter.Feed(R"({"event":"cache_hit","service":"quote\" slash\\ line\nend"})");
  const std::string text = counter.Text();
  return text.substr(0, text.find("# HELP throttlewatch_build_info"));
}

TEST(Golden, TheExampleLogGivesTheGoldenFile) {
  const std::string path = SourcePath("tests/data/metrics.txt");
  if (std::getenv("THROTTLEWATCH_UPDATE_GOLDEN") != nullptr) WriteFile(path, ExampleMetrics());
  EXPECT_EQ(ExampleMetrics(), ReadFile(path));
}

TEST(Golden, PromtoolFindsNothingToSay) {
  const Finished lint = RunCommand({"promtool", "check", "metrics"}, ExampleMetrics());
  EXPECT_EQ(lint.status, 0) << lint.err;
}

TEST(Catalogue, EveryMetricIsDocumented) {
  const std::string page = ReadFile(SourcePath("docs/metrics.md"));
  for (const Metric& metric : Catalogue()) {
    std::string_view name = metric.name;
    if (name.starts_with("throttlewatch_")) TakeUntil(name, '_');
    EXPECT_TRUE(Contains(page, "`" + std::string(name) + "`")) << name;
  }
}

}  // namespace
}  // namespace throttlewatch::test
