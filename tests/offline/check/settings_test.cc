// The config that `check` suggests must help, and must never make a count worse.
#include <fmt/format.h>

#include "decode/reading.h"
#include "offline/check/check_fixture.h"
#include "offline/check/sample.h"

namespace throttlewatch::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class CheckSettings : public Check {
 protected:
  void LogDurations(const std::vector<std::string>& values, const std::string& more = "") {
    for (const std::string& value : values) {
      Log({R"({"service":"s","api":"a","status":200,"duration":)" + value + more + "}"});
    }
  }

  // A total of "-" is not known, and then the paste must leave it as it was.
  void ExpectPasteIsNoWorse(const std::string& path,
                            const std::map<std::string, std::string>& right_totals) {
    SCOPED_TRACE(path);
    const json before = Report({path});
    if (before["config"].is_null()) return;
    WriteFile(dir_ / "pasted.yml", before["config"].get<std::string>());
    const json after = Report({"--config.file", "pasted.yml", path});
    for (const auto& [counter, total] : right_totals) {
      const int64_t was = Total(before, counter.c_str());
      const int64_t right = total == "-" ? was : std::stoll(total);
      EXPECT_LE(std::abs(Total(after, counter.c_str()) - right), std::abs(was - right)) << counter;
    }
  }
};

TEST_F(CheckSettings, PastingMakesNoWildLogWorse) {
  for (const auto& row : ReadTable(SourcePath("tests/data/wild/index.tsv"))) {
    ExpectPasteIsNoWorse(
        SourcePath("tests/data/wild/" + row.at(0)),
        {{"requests", row.at(1)}, {"rate_limited", row.at(2)}, {"retries", row.at(3)}});
  }
}

TEST_F(CheckSettings, PastingMakesNoSampleWorse) {
  for (const auto& row : ReadTable(SourcePath("tests/data/samples/index.tsv"))) {
    ExpectPasteIsNoWorse(SourcePath("tests/data/samples/" + row.at(0)),
                         {{"requests", row.at(2)}, {"rate_limited", row.at(3)}, {"retries", "-"}});
  }
}

TEST_F(CheckSettings, OffersNoStatusKeyThatWouldCountAnAttemptTwice) {
  Log({R"({"service":"s","api":"a","status":200})",
       R"({"service":"s","target":"https://example.com/a","result":{"code":200}})"});
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, OffersNoStatusKeyThatWouldHideTheRealOne) {
  Log({R"({"service":"s","api":"a","status":200,"job_status":500})",
       R"({"service":"s","api":"b","job_status":404})"});
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, OffersNoStatusKeyInPlaceOfTheUsersOwn) {
  Log({R"({"api":"a","rc":200})", R"({"api":"a","failure":{"code":503}})"});
  WriteFile(dir_ / "c.yml", "inputs: [{path: a.log, service: s, fields: {status: rc}}]");
  EXPECT_EQ(Report({"--config.file", "c.yml", "a.log"})["config"], nullptr);
}

TEST_F(CheckSettings, ADatabasesErrorCodeIsNoStatus) {
  EXPECT_EQ(Report({SourcePath("tests/data/wild/mongodb-errcode.log")})["config"], nullptr);
  Log({R"({"msg":"Slow query","attr":{"errCode":202}})"});
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, TakesAUnitFromAllTheValues) {
  LogDurations({"31000", "46361000000", "246361000", "346361000"});
  EXPECT_THAT(Report()["config"], HasSubstr("units: {duration: ns}"));
}

TEST_F(CheckSettings, ListsTheChoicesWhenTheUnitCannotBeTold) {
  LogDurations({"46361", "52004", "39120"});
  const json report = Report();
  EXPECT_EQ(report["config"], nullptr);
  EXPECT_THAT(CheckFinding(report, "duration_unit")["message"],
              testing::ContainsRegex("if the unit is ms, or 46.*ms if the unit is us"));
}

TEST_F(CheckSettings, TakesAUnitFromTheLinesOwnTimes) {
  LogDurations({"46361"}, R"(,"started":1798888474751,"ended":1798888474798)");
  EXPECT_THAT(Report()["config"], HasSubstr("units: {duration: us}"));
}

TEST_F(CheckSettings, TakesAUnitFromAKnownLogger) {
  for (const auto& [file, units] :
       std::map<std::string, std::string>{{"go-slog.log", "{duration: ns, retry_after: ns}"},
                                          {"go-zerolog.log", "{duration: ms, retry_after: ms}"},
                                          {"go-zap.log", "{duration: s, retry_after: s}"},
                                          {"serilog-compact.log", "{duration: ms"}}) {
    EXPECT_THAT(Report({SourcePath("tests/data/samples/" + file)})["config"], HasSubstr(units));
  }
}

TEST_F(CheckSettings, OffersNoUnitThatWouldChangeAnotherKey) {
  LogDurations({"41"});
  Log({R"({"service":"s","api":"a","status":200,"request_time":0.04})"});
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, ConfirmsAWaitThatWasTakenForSeconds) {
  Log({R"({"service":"s","api":"a","status":429,"retry_after":12})"});
  EXPECT_THAT(Findings(Report()), Contains("retry_after_guessed"));
  EXPECT_THAT(Findings(ReportAfterPasting()), Not(Contains("retry_after_guessed")));
}

TEST_F(CheckSettings, OffersNoRetryCountWhenMostAttemptsStartAtOne) {
  for (const int attempt : {0, 1, 1, 1}) {
    Log({fmt::format(R"({{"service":"s","api":"a","status":200,"attempt":{}}})", attempt)});
  }
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, OffersNoRenameOfAnUnrelatedApi) {
  Log({R"({"service":"s","api":"chat","status":200})",
       R"({"service":"s","api":"PutItem","status":429})"});
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, OffersNoRenameThatWouldLoseASuccess) {
  Log({R"({"service":"s","api":"send","status":200,"request_id":"r"})",
       R"({"service":"s","api":"mail.send","event":"rate_limit_hit","request_id":"r"})"});
  EXPECT_EQ(Report()["config"], nullptr);
}

TEST_F(CheckSettings, SaysToMergeWhenThereIsAConfig) {
  LogDurations({"41"});
  WriteFile(dir_ / "c.yml", "inputs: [{path: a.log, inbound: true}]");
  EXPECT_THAT(Report({"--config.file", "c.yml", "a.log"})["config"], HasSubstr("# Merge this"));
  EXPECT_THAT(Run({"--config.file", "c.yml", "a.log"}).out, HasSubstr("# Merge this"));
}

TEST_F(CheckSettings, ANewConfigListsEveryInput) {
  LogDurations({"41"});
  Log({R"({"service":"s","api":"b","status":200})"}, "b.log");
  EXPECT_THAT(Report({"a.log", "b.log"})["config"], HasSubstr("b.log"));
}

TEST_F(CheckSettings, TriesSettingsOnLateLinesOfAPipe) {
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += "{\"service\":\"s\",\"api\":\"a\",\"status\":200}\n";
  text += R"({"service":"s","api":"a","status":200,"duration":0.25})";
  EXPECT_THAT(Run({"-"}, text).out, HasSubstr("units: {duration: s}"));
}

TEST(LogSample, StaysWithinItsBytesAndKeepsRoomForANewKindOfLine) {
  constexpr size_t kBytes = 64 << 10;
  constexpr uint64_t kLines = 200'000;
  LogSample sample(kBytes);
  const std::string line(100, 'x');
  for (uint64_t n = 1; n < kLines; ++n) sample.Offer(n, line, LogSample::Reason::kRefusal);
  sample.Offer(kLines, "new", LogSample::Reason::kNewKindOfLine);
  EXPECT_LE(sample.lines().size() * line.size(), kBytes);
  EXPECT_EQ(sample.Find(1), line);
  EXPECT_EQ(sample.Find(kLines), "new");
}

}  // namespace
}  // namespace throttlewatch::test
