#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "decode/reading.h"
#include "support/files.h"

namespace throttlewatch::test {
namespace {

struct SampleRow {
  std::string file;
  uint64_t requests;
  uint64_t rate_limited;
  std::string service;
  std::string retry_after;
};

void PrintTo(const SampleRow& row, std::ostream* out) { *out << row.file; }

std::string SamplePath(const std::string& file) { return SourcePath("tests/data/samples/" + file); }

std::vector<SampleRow> SampleIndex() {
  std::vector<SampleRow> rows;
  for (const std::vector<std::string>& cells : ReadTable(SamplePath("index.tsv"))) {
    rows.push_back({cells[0], std::stoul(cells[2]), std::stoul(cells[3]), cells[4], cells[5]});
  }
  return rows;
}

void ExpectAnswer(const SampleRow& row, const Reading& reading) {
  ASSERT_EQ(reading.Total(&Caller::requests), row.requests);

  const Caller& busiest =
      *std::max_element(reading.snapshot.callers.begin(), reading.snapshot.callers.end(),
                        [](const Caller& a, const Caller& b) { return a.requests < b.requests; });
  constexpr uint64_t kAttemptsInTheStory = 20;
  EXPECT_EQ(busiest.requests, std::min(row.requests, kAttemptsInTheStory));
  EXPECT_EQ(busiest.rate_limited, row.rate_limited);
  EXPECT_TRUE(busiest.ratio_known);
  EXPECT_EQ(busiest.service, row.service == "-" ? "unknown" : row.service);
  EXPECT_NE(busiest.name, "unknown");
  const double each_wait = row.retry_after == "-" ? 0 : std::stod(row.retry_after);
  EXPECT_DOUBLE_EQ(busiest.retry_after.sum, each_wait * static_cast<double>(row.rate_limited));
}

class Sample : public testing::TestWithParam<SampleRow> {};

TEST_P(Sample, GivesItsAnswerWithNoConfig) {
  const SampleRow& row = GetParam();
  const std::string text = ReadFile(SamplePath(row.file));
  if (!row.file.ends_with(".udp")) return ExpectAnswer(row, ReadText(text));
  for (const std::string& ending : {std::string(), std::string("\n"), std::string(1, '\0')}) {
    ExpectAnswer(row, ReadDatagrams(text, ending));
  }
}

INSTANTIATE_TEST_SUITE_P(Index, Sample, testing::ValuesIn(SampleIndex()), [](const auto& sample) {
  std::string name = sample.param.file;
  std::replace_if(name.begin(), name.end(), FoldsAway, '_');
  return name;
});

TEST(Samples, TheIndexListsEveryFile) {
  std::set<std::string> listed = {"README.md", "index.tsv"};
  for (const SampleRow& row : SampleIndex()) listed.insert(row.file);
  std::set<std::string> present;
  for (const auto& entry : std::filesystem::directory_iterator(SamplePath(""))) {
    present.insert(entry.path().filename());
  }
  EXPECT_EQ(present, listed);
}

TEST(Samples, BothHalvesOfEachSplitDatagramAreReported) {
  const Reading reading = ReadDatagrams(ReadFile(SamplePath("logger-split-1k.udp")));
  EXPECT_EQ(reading.snapshot.totals.Lines(Result::kMalformed), 6);
}

TEST(Samples, AMessageThatJournalctlWithheldIsReported) {
  EXPECT_THAT(ReadText(ReadFile(SamplePath("journalctl.log"))).causes,
              testing::Contains("message_withheld").Times(1));
}

}  // namespace
}  // namespace throttlewatch::test
