#include <gmock/gmock.h>

#include "decode/reading.h"

namespace throttlewatch::test {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;

const std::string kFirst = R"({"api":"a","status":200})";
const std::string kSecond = R"({"api":"a","status":429})";

TEST(SavedFiles, EveryLayoutGivesTheSameTwoEvents) {
  const std::string pretty =
      "{\n  \"api\": \"a\",\n  \"tags\": [\n    1\n  ],\n  \"status\": 429\n}";
  for (const std::string& text : {
           "\xEF\xBB\xBF" + kFirst + "\r\n" + kSecond + "\r\n",
           "\n  \n\t" + kFirst + "  \n\n" + kSecond,
           kFirst + "\r" + kSecond + "\r",
           kFirst + kSecond,
           kFirst + ",\n" + kSecond + ",\n",
           "[" + kFirst + ", " + kSecond + "]",
           "[\n" + kFirst + "\n, " + kSecond + "\n]\n",
           kFirst + "\n" + pretty + "\n",
           "[\n" + kFirst + ",\n" + pretty + "\n]",
           kFirst + "\n{\"api\":\"a\",\n \"status\":429}\n",
           kFirst + "\n\0\0\0"s + kSecond,
       }) {
    const Reading reading = ReadText(text);
    ASSERT_THAT(reading.causes, ElementsAre("counted", "counted")) << text;
    EXPECT_EQ(reading.events[0].status, 200) << text;
    EXPECT_EQ(reading.events[1].status, 429) << text;
  }
}

TEST(SavedFiles, ALineCutAnywhereCostsOnlyItself) {
  const std::string line = R"({"a":{"b":[1,{"c":"d"}]},"api":"a","status":200,"e":"f\"g"})";
  for (size_t size = 1; size < line.size(); ++size) {
    const std::string cut = line.substr(0, size);
    EXPECT_THAT(ReadText(cut + "\n" + kSecond).causes, ElementsAre("broken_json", "counted"))
        << cut;
    EXPECT_THAT(ReadText(cut).causes, ElementsAre("broken_json")) << cut;
  }
}

TEST(SavedFiles, ALineWithAnyByteChangedHasAnOutcomeAndSparesTheNext) {
  const std::string line = R"({"fields":{"limit":[1]},"api":"a/b","status":200,"msg":"{\"a\":1}"})";
  for (size_t at = 0; at < line.size(); ++at) {
    for (const char byte : "{}[]\",:\\\xFF"s) {
      std::string changed = line;
      changed[at] = byte;
      const Reading reading = ReadText(changed + "\n" + kSecond);
      const Totals& totals = reading.snapshot.totals;
      ASSERT_GE(totals.Lines(Result::kCounted) + totals.Lines(Result::kIgnored) +
                    totals.Lines(Result::kMalformed),
                2)
          << changed;
      ASSERT_EQ(reading.events.back().status, 429) << changed;
    }
  }
}

TEST(SavedFiles, WhatIsNotAnObjectIsPlainText) {
  for (const char* line : {"Traceback (most recent call last):", "429", "null", "[1,2]", "\"a\""}) {
    EXPECT_THAT(ReadText(line).causes, ElementsAre("plain_text")) << line;
  }
}

TEST(SavedFiles, Utf16GetsOneMessageThatNamesFileAndCause) {
  for (const bool little_endian : {true, false}) {
    std::string text = little_endian ? "\xFF\xFE" : "\xFE\xFF";
    for (const char c : kFirst + "\r\n" + kSecond + "\r\n") {
      text += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
    }
    const Reading reading = ReadText(text);
    EXPECT_THAT(reading.causes, ElementsAre("utf16", "utf16"));
    EXPECT_THAT(reading.notices, ElementsAre(testing::ContainsRegex("test.log:1.*UTF-16")));
  }
}

TEST(SavedFiles, Latin1IsRepairedAndCounted) {
  const Reading reading = ReadText("{\"api\":\"caf\xE9\",\"status\":200}");
  EXPECT_EQ(reading.Only().name, "caf\uFFFD");
  EXPECT_THAT(reading.causes, ElementsAre("invalid_utf8", "counted"));
}

TEST(SavedFiles, ANoticeNeverHoldsTheLine) {
  const Reading reading =
      ReadText("hunter2\n{\"a\":\"hunter2\n{\"status\":200,\"attempt\":\"hunter2\"}");
  EXPECT_EQ(reading.notices.size(), 3);
  EXPECT_THAT(reading.notices, testing::Each(testing::Not(testing::HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace throttlewatch::test
