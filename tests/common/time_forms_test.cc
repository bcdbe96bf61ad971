#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>
#include <random>

#include "common/number.h"
#include "common/text.h"
#include "common/time.h"

namespace throttlewatch {
namespace {

std::string Normal(std::string_view text) {
  const auto stamp = ParseStamp(text);
  return stamp ? FormatTime(stamp->at) : "none";
}

TEST(Stamps, EveryFormGivesTheSameMoment) {
  for (const char* text :
       {"2027-01-02T05:50:00Z", "2027-01-02t05:50:00z", "2027-01-02T13:50:00+08:00",
        "2027-01-02 00:50:00 -0500", "2027-01-02T05:50Z", "2027/01/02 05:50:00 UTC", "1798869000",
        "1798869000000", "1798869000000000", "1798869000000000000", "1.798869e+09",
        "02/Jan/2027:06:50:00 +0100", "Sat, 02 Jan 2027 05:50:00 GMT",
        "2027-01-02 13:50:00 GMT+0800", "2027-01-02 00:50:00 UTC-5",
        "Sat, 02 Jan 2027 13:50:00 GMT+0800",
        "Sat Jan 02 2027 13:50:00 GMT+0800 (China Standard Time)"}) {
    EXPECT_EQ(Normal(text), "2027-01-02T05:50:00Z") << text;
  }
  EXPECT_EQ(Normal("2027-01-02 05:50:00,123456789+00"), "2027-01-02T05:50:00.123Z");
}

TEST(Stamps, WhatIsNoMomentIsRefused) {
  for (const char* text :
       {"", "12", "31.4", "2027-13-02T05:50:00Z", "2027-01-02T05", "yesterday's"}) {
    EXPECT_EQ(Normal(text), "none") << text;
  }
}

TEST(Stamps, NoZoneMeansLocalTime) {
  setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
  tzset();
  EXPECT_EQ(Normal("2027-01-02 00:50:00"), "2027-01-02T05:50:00Z");
  EXPECT_EQ(Normal("2027-07-02 00:50:00"), "2027-07-02T04:50:00Z");
  unsetenv("TZ");
  tzset();
}

TEST(Spans, NeedTheirUnit) {
  for (const char* text : {"90s", "1m30s", "90000ms", "PT1M30S", "00:01:30", "1.5 min"}) {
    EXPECT_EQ(ParseSpan(text), 90) << text;
  }
  for (const char* text : {"90", "", "s", "1:30", "5 parsecs"})
    EXPECT_FALSE(ParseSpan(text)) << text;
  EXPECT_EQ(FormatSpan(0.35) + " " + FormatSpan(12) + " " + FormatSpan(5400), "350ms 12s 1h30m");
}

TEST(Numbers, ShortOnesRoundAsTheLibraryDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const std::string text =
        std::to_string(random() % 10'000'000) + "." + std::to_string(random() % 10'000'000);
    ASSERT_EQ(ParseNumber(text), std::strtod(text.c_str(), nullptr)) << text;
  }
  for (const char* text : {"", "NaN", "inf", "1.2.3", "1,5", "1e999"})
    EXPECT_FALSE(ParseNumber(text)) << text;
}

TEST(Text, IsCutOnACharacterAndCannotDriveATerminal) {
  EXPECT_EQ(CutUtf8("a€b", 3), "a");
  EXPECT_EQ(CutUtf8("a€b", 4), "a€");
  EXPECT_EQ(Printable("é\x1b[2J\n\xFF"), "é\\u001b[2J\\u000a\uFFFD");
}

}  // namespace
}  // namespace throttlewatch
