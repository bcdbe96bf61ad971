// Every row of tests/data/wild/index.tsv.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "config/config.h"
#include "decode/reading.h"
#include "support/files.h"

namespace throttlewatch::test {
namespace {

struct WildRow {
  std::string file;
  std::string requests;
  std::string rate_limited;
  std::string retries;
  std::string config;
};

void PrintTo(const WildRow& row, std::ostream* out) { *out << row.file; }

std::string WildPath(const std::string& file) { return SourcePath("tests/data/wild/" + file); }

std::vector<WildRow> WildIndex() {
  std::vector<WildRow> rows;
  for (const std::vector<std::string>& cells : ReadTable(WildPath("index.tsv"))) {
    rows.push_back({cells.at(0), cells.at(1), cells.at(2), cells.at(3), cells.at(4)});
  }
  return rows;
}

DecodeOptions OptionsOf(const WildRow& row) {
  if (row.config == "-") return {};
  const TempDir dir;
  const bool is_top_level = row.config.starts_with("formats:");
  WriteFile(dir / "c.yml", is_top_level ? "inputs: [a.log]\n" + row.config
                                        : "inputs: [{path: a.log, " + row.config + "}]");
  return ReadConfig(dir / "c.yml").inputs.at(0).decode;
}

void ExpectTotal(const Reading& reading, uint64_t Caller::*counter, const std::string& expected) {
  if (expected == "-") return;
  EXPECT_EQ(reading.Total(counter), std::stoull(expected));
}

class Wild : public testing::TestWithParam<WildRow> {};

TEST_P(Wild, GivesItsTotals) {
  const WildRow& row = GetParam();
  const Reading reading = ReadText(ReadFile(WildPath(row.file)), OptionsOf(row));
  ExpectTotal(reading, &Caller::requests, row.requests);
  ExpectTotal(reading, &Caller::rate_limited, row.rate_limited);
  ExpectTotal(reading, &Caller::retries, row.retries);
}

TEST_P(Wild, GivesTheSameRefusalsInsideAContainersLog) {
  const WildRow& row = GetParam();
  const std::string text = ReadFile(WildPath(row.file));
  std::string wrapped;
  for (std::string_view rest = text; !rest.empty();) {
    wrapped += R"({"stream":"stderr","log":)" +
               nlohmann::json(std::string(TakeUntil(rest, '\n')) + '\n').dump() + "}\n";
  }
  ExpectTotal(ReadText(wrapped, OptionsOf(row)), &Caller::rate_limited, row.rate_limited);
}

INSTANTIATE_TEST_SUITE_P(Index, Wild, testing::ValuesIn(WildIndex()), [](const auto& row) {
  std::string name = row.param.file + (row.param.config == "-" ? "" : "_with_config");
  std::replace_if(name.begin(), name.end(), FoldsAway, '_');
  return name;
});

TEST(WildIndex, ListsEveryFile) {
  std::set<std::string> listed = {"README.md", "index.tsv"};
  for (const WildRow& row : WildIndex()) listed.insert(row.file);
  std::set<std::string> present;
  for (const auto& entry : std::filesystem::directory_iterator(WildPath(""))) {
    present.insert(entry.path().filename());
  }
  EXPECT_EQ(present, listed);
}

}  // namespace
}  // namespace throttlewatch::test
