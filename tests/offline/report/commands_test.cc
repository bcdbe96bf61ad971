// `report` and `trace` as a user runs them.
#include <nlohmann/json.hpp>

#include "offline/report/scenario.h"
#include "support/log_lines.h"

namespace throttlewatch::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Commands : public LogsTest {
 protected:
  json JsonOf(const Arguments& arguments, std::string_view input = {}) {
    return json::parse(Run(Concat(arguments, {"--json"}), input).out);
  }

  const std::string example_ = SourcePath("docs/example.log");
};

TEST_F(Commands, TheExampleLeadsWithItsFindings) {
  const Finished text = Run({"report", example_});
  EXPECT_EQ(text.status, 0);
  EXPECT_EQ(text.err, "");
  EXPECT_THAT(text.out,
              HasSubstr("1. quota_lowered (critical): report-worker fable.report.create"));
  EXPECT_LT(text.out.find("Findings"), text.out.find("Timeline"));
  EXPECT_LT(text.out.find("Timeline"), text.out.find("Callers"));
  json report = JsonOf({"report", example_});
  EXPECT_EQ(report["findings"][0]["api"], "fable.report.create");
  EXPECT_EQ(report["findings"][0]["began"], "2027-01-02T02:00:30Z");
  EXPECT_EQ(report["callers"][0]["limiter"]["kind"], "unknown");
}

TEST_F(Commands, CountsAgreeWithCheckOnEverySampleLog) {
  int compared = 0;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("tests/data/samples"))) {
    if (file.path().extension() != ".log") continue;
    std::map<std::string, int> expected;
    const json checked = JsonOf({"check", file.path()});
    const json totals = JsonOf({"report", file.path()}).at("totals");
    for (const std::string key : {"requests", "rate_limited", "retries"}) {
      for (const json& caller : checked.at("callers")) expected[key] += caller.at(key).get<int>();
      EXPECT_EQ(totals.at(key), expected[key]) << file.path() << key;
    }
    ++compared;
  }
  EXPECT_GT(compared, 30);
}

TEST_F(Commands, ReadsGzipGlobsAndStandardInputTogether) {
  WriteFile(dir_ / "a.log.1", Attempt(0) + Attempt(1, 429));
  ASSERT_EQ(RunCommand({"gzip", dir_ / "a.log.1"}).status, 0);
  WriteFile(dir_ / "a.log", Attempt(5));
  json totals = JsonOf({"report", "a.log*", "-"}, Attempt(3))["totals"];
  EXPECT_EQ(totals["requests"], 4);
  EXPECT_EQ(totals["ratio"], 0.25);
  EXPECT_EQ(totals["to"], "2027-01-02T00:00:05Z");
}

TEST_F(Commands, SinceIsInclusiveAndUntilIsNot) {
  WriteFile(dir_ / "a.log", Attempt(0) + Attempt(10) + Attempt(19) + Attempt(20));
  json totals = JsonOf({"report", "a.log", "--since", "2027-01-02T00:00:10Z", "--until",
                        "2027-01-02T00:00:20Z"})["totals"];
  EXPECT_EQ(totals["requests"], 2);
  EXPECT_EQ(totals["events_outside_range"], 2);
}

TEST_F(Commands, ASpanMeansThatLongAgo) {
  const double now = Seconds(Now() - At(0));
  const std::string log = Attempt(now - 9000) + Attempt(now - 600);
  EXPECT_EQ(JsonOf({"report", "-", "--since", "2h"}, log)["totals"]["requests"], 1);
}

TEST_F(Commands, BadUsageAndInputExitWithTwoAndSayWhy) {
  WriteFile(dir_ / "a.log", Attempt(0));
  const std::map<std::string, Arguments> cases = {
      {"missing.log", {"report", "missing.log"}},
      {"--since: cannot read", {"report", "--since", "02:00:00", "a.log"}},
      {"before --until", {"report", "--since", "1h", "--until", "2h", "a.log"}},
      {"cannot write", {"report", "--html", "no/such.html", "a.log"}},
      {"would overwrite a.log", {"report", "--html", "a.log", example_}},
      {"FILE", {"trace", "req_1"}},
  };
  for (const auto& [message, arguments] : cases) {
    const Finished finished = Run(arguments);
    EXPECT_EQ(finished.status, 2) << message;
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
  EXPECT_EQ(ReadFile(dir_ / "a.log"), Attempt(0));
}

TEST_F(Commands, LinesWithNoTimesGiveTotalsAndSayWhatCannotBeJudged) {
  json report = JsonOf({"report", "-"}, RequestLines("s", "a", 100, 4));
  EXPECT_EQ(report["totals"]["ratio"], 0.04);
  EXPECT_EQ(report["callers"][0]["peak_per_second"], nullptr);
  EXPECT_EQ(report["timeline"].size(), 0);
  EXPECT_THAT(report["notes"][0].get<std::string>(), HasSubstr("100 lines had no time"));
}

TEST_F(Commands, ALogOfFailuresHasNoRatioAndAnEmptyOneSaysSo) {
  json report = JsonOf({"report", "-"}, HitLine("s", "a"));
  EXPECT_EQ(report["totals"]["ratio"], nullptr);
  EXPECT_EQ(report["callers"][0]["ratio"], nullptr);
  EXPECT_THAT(Run({"report", "-"}, "").out, HasSubstr("No line gave an event"));
}

TEST_F(Commands, LabelsStayTextInEveryOutputAndOtherFieldsAreNotShown) {
  const std::string name = R"(<script>\"&\u001b[2J\u009b\n)";
  std::string log;
  for (int i = 0; i < 40; ++i) {
    log += Attempt(i, i == 39 ? 429 : 200,
                   Member("limit", i < 20 ? 9 : 5) + Member("dimension", name) +
                       R"(,"reset":1,"request_id":"r","authorization":"hunter2")",
                   name);
  }
  WriteFile(dir_ / "<b>.log", log);
  for (const Arguments& command : {Arguments{"report"}, {"trace", "r"}, {"compare", "<b>.log"}}) {
    for (const Arguments& form : {Arguments{"<b>.log"}, {"<b>.log", "--json"}}) {
      const std::string out = Run(Concat(command, form)).out;
      EXPECT_THAT(out, HasSubstr("<script>"));
      for (const char* raw : {"\x1b", "\xc2\x9b", "hunter2"}) EXPECT_THAT(out, Not(HasSubstr(raw)));
    }
  }
  ASSERT_EQ(Run({"report", "--html", "page.html", "<b>.log"}).status, 0);
  const std::string page = ReadFile(dir_ / "page.html");
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;&quot;&amp;"));
  for (const char* raw : {"<script", "<b>.log", "\x1b", "hunter2"}) {
    EXPECT_THAT(page, Not(HasSubstr(raw)));
  }
}

TEST_F(Commands, ThePageHasChartsAndLoadsNothing) {
  const std::string page = Run({"report", "--html", "-", example_}).out;
  EXPECT_THAT(page, testing::StartsWith("<!doctype html>"));
  EXPECT_THAT(page, HasSubstr("<rect class=\"refused\""));
  EXPECT_THAT(page, HasSubstr("quota_lowered"));
  for (const char* outside : {"src=", "href=", "url(", "@import", "nan"}) {
    EXPECT_THAT(page, Not(HasSubstr(outside)));
  }
}

TEST_F(Commands, TraceSetsEachWaitAgainstItsRetryAfterAcrossFiles) {
  const std::string id = Member("request_id", "r1");
  const std::string worker = R"(,"service":"worker","api":"create")" + id;
  WriteFile(dir_ / "a.log.1", Attempt(0, 429, id) +
                                  R"({"ts":1798848000,"event":"rate_limit_hit","retry_after":10)" +
                                  worker + "}\n" + Attempt(1, 200, Member("request_id", "r10")));
  WriteFile(dir_ / "a.log", Attempt(2, 429, id + R"(,"retry_after":5)") + Attempt(9, 429, id) +
                                R"({"event":"retry_exhausted")" + worker + "}\n");
  json trace = JsonOf({"trace", "r1", "a.log*"});
  json& attempts = trace["attempts"];
  ASSERT_EQ(attempts.size(), 3);
  EXPECT_EQ(attempts[0]["file"], "a.log.1");
  EXPECT_EQ(attempts[1]["waited_seconds"], 2);
  EXPECT_EQ(attempts[1]["told_to_wait_seconds"], 10);
  EXPECT_EQ(attempts[1]["early"], true);
  EXPECT_EQ(attempts[2]["early"], false);
  EXPECT_EQ(attempts[2]["line"], 2);
  EXPECT_EQ(trace["gave_up"], true);
  const Finished text = Run({"trace", "r1", "a.log*"});
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, HasSubstr("2s of 10s, EARLY"));
  EXPECT_EQ(Run({"trace", "r", "a.log*"}).status, 1);
}

TEST_F(Commands, TraceFollowsRetryOfInBothDirections) {
  const auto line = [](const std::string& ids, const std::string& end) {
    return "[" + ids + "] post https://llm.example.com/chat failed with status 429 in 5ms - " +
           end + "\n";
  };
  const std::string log =
      line(R"(log_a, x-request-id: "r1")", "retrying") +
      line(R"(log_x, x-request-id: "r9")", "retrying") +
      line(R"(log_b, retryOf: log_a, x-request-id: "r2")", "retrying") +
      line(R"(log_c, retryOf: log_a, x-request-id: "r3")", "error; no more retries left");
  for (const char* id : {"r1", "r2", "r3"}) {
    json trace = JsonOf({"trace", id, "-"}, log);
    ASSERT_EQ(trace["attempts"].size(), 3) << id;
    EXPECT_EQ(trace["attempts"][2]["attempt"], 3);
    EXPECT_EQ(trace["attempts"][2]["line"], 4);
    EXPECT_EQ(trace["gave_up"], true);
  }
  EXPECT_THAT(Run({"trace", "r9", "-"}, log).out, HasSubstr("not tried again"));
}

TEST_F(Commands, TraceFollowsAttemptNumbersOnlyWhereTheyLeaveNoDoubt) {
  const auto attempt = [](double at, int status, const std::string& id, int number) {
    return Attempt(at, status, Member("request_id", id) + Member("attempt", number));
  };
  const std::string first = attempt(0, 429, "r1", 1);
  EXPECT_THAT(Run({"trace", "r1", "-"}, first + attempt(2, 200, "r2", 2)).out,
              HasSubstr("It ended with 200"));
  EXPECT_THAT(
      Run({"trace", "r1", "-"}, first + attempt(1, 429, "x1", 1) + attempt(2, 200, "r2", 2)).out,
      HasSubstr("cannot tell"));
  EXPECT_THAT(
      Run({"trace", "r1", "-"}, Attempt(0, 429, Member("request_id", "r1")) + Attempt(2)).out,
      HasSubstr("cannot tell"));
}

TEST_F(Commands, CompareJudgesEachModelByItselfAndSeesThroughTurns) {
  for (const bool logs_model : {true, false}) {
    const auto log = [&](double from, int big_limit, int big_in_ten) {
      std::string lines;
      for (int i = 0; i < 1000; ++i) {
        const bool big = logs_model ? i % 10 < big_in_ten : (i + big_in_ten) % 2 == 0;
        lines += Attempt(from + i, 200,
                         Member("limit", big ? big_limit : 5000) + Member("remaining", 9) +
                             (logs_model ? Member("model", big ? "big" : "small") +
                                               Member("duration_ms", big ? 900 : 100)
                                         : ""));
      }
      return lines;
    };
    WriteFile(dir_ / "before.log", log(0, 900, 3));
    WriteFile(dir_ / "same.log", log(1000, 900, 8));
    WriteFile(dir_ / "cut.log", log(1000, 120, 3));
    EXPECT_EQ(Run({"compare", "before.log", "same.log"}).status, 0) << logs_model;
    EXPECT_THAT(Run({"compare", "before.log", "cut.log"}).out, HasSubstr("limit 900 -> 120"))
        << logs_model;
  }
}

TEST_F(Commands, CompareFailsADeployThatRanOutOfCredit) {
  WriteFile(dir_ / "before.log", Attempt(0));
  WriteFile(dir_ / "after.log", Attempt(9, 400, Member("error", "Your credit balance is too low")));
  EXPECT_THAT(Run({"compare", "before.log", "after.log"}).out, HasSubstr("out of credit 0 -> 1"));
}

TEST_F(Commands, TraceIsBoundedAndJudgesNoWaitWithoutTimes) {
  std::string log;
  for (int i = 0; i < 1005; ++i) {
    log += RequestLine("s", "a", 429, R"(,"request_id":"r","retry_after":9)");
  }
  json trace = JsonOf({"trace", "r", "-"}, log);
  EXPECT_EQ(trace["attempts"].size(), 1000);
  EXPECT_EQ(trace["attempts"][1]["waited_seconds"], nullptr);
  EXPECT_EQ(trace["attempts"][1]["early"], false);
  EXPECT_THAT(trace["notes"].dump(), HasSubstr("5 later attempts"));
}

}  // namespace
}  // namespace throttlewatch::test
