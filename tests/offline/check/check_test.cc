// `check` as a user runs it.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "offline/check/check_fixture.h"

namespace throttlewatch::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST_F(Check, AGoodLogPassesWithItsCallerAndNoFindings) {
  const std::string sample = SourcePath("tests/data/samples/native-both-events.log");
  const Finished text = Run({sample});
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, testing::ContainsRegex("report-worker +fable.report.create +20 +3 +15.0%"));
  const json report = Report({sample});
  EXPECT_THAT(Findings(report), IsEmpty());
  EXPECT_EQ(report["callers"][0]["ratio"], 0.15);
  EXPECT_EQ(report["metrics"]["retries_total"], true);
  EXPECT_EQ(report["metrics"]["queue_backlog"], false);
}

TEST_F(Check, ShowsOnlyTheKeysThatWereUsed) {
  Log({R"({"app":"s","api":"a","url":"/b","res":{"statusCode":200},"limit":5,"tookMs":3,"msg":"hi"})"});
  EXPECT_EQ(Report()["fields"], json::parse(R"([
    {"field":"service","key":"app","unit":null}, {"field":"api","key":"api","unit":null},
    {"field":"status","key":"res.statusCode","unit":null},
    {"field":"duration","key":"tookMs","unit":"ms"}])"));
}

TEST_F(Check, GivesEachCauseItsCountAndFirstPlace) {
  Log({R"({"status":200})", "{}"});
  Log({"{}", "", R"({"cut)", R"({"cut)"}, "b.log");
  const json report = Report({"*.log"});
  EXPECT_EQ(report["lines"],
            json::parse(R"({"counted":1,"ignored":2,"malformed":2,"oversized":0})"));
  EXPECT_EQ(report["causes"][1]["cause"], "broken_json");
  EXPECT_THAT(Run({"*.log"}).out, HasSubstr("2  ignored    first at a.log:2  it has neither"));
  EXPECT_THAT(Run({"*.log"}).out, HasSubstr("2  malformed  first at b.log:3  its JSON is cut"));
}

TEST_F(Check, FailsWhenNothingCountsAndGivesALineThatDoes) {
  Log({R"({"msg":"started"})"});
  EXPECT_EQ(Run({"a.log"}).status, 1);
  EXPECT_EQ(Run({"-"}, "").status, 1);
  EXPECT_EQ(Run({"-"}, Report()["findings"][0]["log_line"].get<std::string>()).status, 0);
}

TEST_F(Check, DoesNotAskForOtherLinesWhenTheFileIsAtFault) {
  EXPECT_THAT(Run({"-"}, "").out, HasSubstr("the log is empty"));
  const Finished wide = Run({"-"}, std::string("\xFF\xFE{\0}\0", 6));
  EXPECT_EQ(wide.status, 1);
  EXPECT_THAT(wide.out, HasSubstr("it is UTF-16"));
  EXPECT_THAT(wide.out, Not(HasSubstr("api_request")));
}

TEST_F(Check, ItsLineForALogOfFailuresMakesTheRatioKnown) {
  Log({R"({"service":"s","api":"a \"b\"","status":429})"});
  const json report = Report();
  ASSERT_THAT(Findings(report), ElementsAre("no_successes"));
  EXPECT_EQ(report["callers"][0]["ratio"], nullptr);
  Log({report["findings"][0]["log_line"]});
  EXPECT_EQ(Report()["callers"][0]["ratio"], 0.5);
}

TEST_F(Check, ItsRenameJoinsOneApiUnderTwoNames) {
  Log({R"({"service":"s","url":"/v1/x/7","status":200})",
       R"({"service":"s","api":"y","status":200})",
       R"({"service":"s","url":"https://example.com/v1/x/8","status":429})"});
  EXPECT_THAT(Findings(Report()), ElementsAre("two_names"));
  const json mended = ReportAfterPasting();
  EXPECT_THAT(Findings(mended), IsEmpty());
  EXPECT_EQ(mended["callers"][0]["api"], "/v1/x/:id");
  EXPECT_EQ(mended["callers"][0]["ratio"], 0.5);
}

TEST_F(Check, NoticesRefusalsThatLackTheirService) {
  Log({R"({"service":"s","api":"a","status":200})", R"({"api":"a","status":429})"});
  EXPECT_THAT(Findings(Report()), ElementsAre("two_names", "no_service"));
}

TEST_F(Check, OnePasteMendsUnitsAndAttempts) {
  Log({R"({"api":"a","status":429,"attempt":0,"duration":31,"retry_after":12000000000})",
       R"({"api":"a","status":200,"attempt":1})"});
  const json report = Report();
  EXPECT_THAT(Findings(report), ElementsAre("duration_unit", "retry_after_unit", "attempt_zero"));
  EXPECT_THAT(report["config"], HasSubstr("units: {duration: ms, retry_after: ns}"));
  const json mended = ReportAfterPasting();
  EXPECT_THAT(Findings(mended), IsEmpty());
  EXPECT_EQ(mended["callers"][0]["retries"], 1);
  EXPECT_EQ(mended["metrics"]["retry_after_seconds"], true);
}

TEST_F(Check, FindsAStatusUnderAnUnknownKey) {
  Log({R"({"service":"s","level":200,"result":{"code":200},"target":"https://example.com/a"})"});
  EXPECT_THAT(Findings(Report()), ElementsAre("unread_status"));
  EXPECT_EQ(ReportAfterPasting()["callers"][0]["api"], "example.com/a");
}

TEST_F(Check, SaysWhatItCountsInAProxysLog) {
  EXPECT_THAT(Findings(Report({SourcePath("tests/data/samples/nginx.log")})),
              ElementsAre("proxy_log"));
}

TEST_F(Check, PrintsNoSecretAndNoEscape) {
  Log({"password hunter2", R"({"token":"hunter2","hunter2":{"code":200}})",
       R"({"service":"\u001b[2J\u009b","status":429,"attempt":"hunter2",)"
       R"("url":"https://a:hunter2@example.com/x?key=hunter2"})",
       R"({"api":"\u001b]0;x\u0007","status":429})"},
      "\x1b.log");
  for (const Finished& run : {Run({"*.log"}), Run({"--json", "*.log"})}) {
    EXPECT_THAT(run.out, HasSubstr("example.com/x"));
    for (const char* unsafe : {"hunter2", "\x1b", "\x07", "\xC2\x9B"}) {
      EXPECT_THAT(run.out + run.err, Not(HasSubstr(unsafe)));
    }
  }
}

TEST_F(Check, StaysShortWithManyCallers) {
  std::string text;
  for (int i = 0; i < 1500; ++i) text += R"({"status":429,"api":"a)" + std::to_string(i) + "\"}\n";
  WriteFile(dir_ / "a.log", text);
  const std::string out = Run({"a.log"}).out;
  EXPECT_LT(std::count(out.begin(), out.end(), '\n'), 60);
  EXPECT_THAT(Findings(Report()), testing::Contains("too_many_callers"));
}

TEST_F(Check, ReadsEachFileAsItsInputSays) {
  Log({R"({"status":200})"}, "a.log.1");
  Log({R"({"status":200})"}, "b.log");
  WriteFile(dir_ / "c.yml", "inputs: [{path: a.log, service: a}, {path: b.log, service: b}]");
  const json report = Report({"--config.file", "c.yml", "a.log.1", "b.log"});
  EXPECT_EQ(report["callers"][0]["service"], "a");
  EXPECT_EQ(report["callers"][1]["service"], "b");
}

TEST_F(Check, WithNoFileValidatesTheConfig) {
  Log({"{}"});
  WriteFile(dir_ / "c.yml", "inputs: ['*.log', later.json]");
  const Finished valid = Run({"--config.file", "c.yml"});
  EXPECT_EQ(valid.status, 0);
  EXPECT_THAT(valid.out, testing::ContainsRegex("log +1 file\n.*later.json +no file yet"));
  EXPECT_EQ(Report({"--config.file", "c.yml"})["inputs"][0]["files"], 1);
}

TEST_F(Check, BadUsageConfigOrInputIsStatusTwo) {
  WriteFile(dir_ / "typo.yml", "imputs: []");
  WriteFile(dir_ / "bad.pem", "not a certificate");
  WriteFile(dir_ / "tls.yml", "web: {tls: {cert_file: bad.pem, key_file: bad.pem}}");
  for (const auto& [arguments, message] :
       std::map<Arguments, std::string>{{{}, "nothing to check"},
                                        {{"missing.log"}, "cannot read missing.log"},
                                        {{"--config.file", "typo.yml"}, "typo.yml:1"},
                                        {{"--config.file", "tls.yml"}, "bad.pem"}}) {
    const Finished run = Run(arguments);
    EXPECT_EQ(run.status, 2) << message;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_THAT(run.out, IsEmpty());
  }
}

}  // namespace
}  // namespace throttlewatch::test
