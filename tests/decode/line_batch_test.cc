// Indexing lines together must change nothing but the speed.
#include <gtest/gtest.h>

#include <random>

#include "count/counter.h"

namespace throttlewatch::test {
namespace {

TEST(LineBatch, AnyMixOfGoodAndBadLinesCountsAsItDoesLineByLine) {
  const std::vector<std::string> odd_lines = {R"({"status":429,"api":"open","data":{"x":1})",
                                              "}",
                                              R"({"status":429,"api":"quote})",
                                              R"("})",
                                              R"({"status":500}{"status":501})",
                                              R"({"status":502}})",
                                              R"({"status":503,"x":[1})",
                                              "]}",
                                              "",
                                              "text",
                                              "{\"status\":504,\"api\":\"\xFF\"}",
                                              R"({"status":505,"api":"a\"b\u00e9"})",
                                              R"( {"status":506} )",
                                              R"(<13>app: {"status":507})",
                                              "{\"status\":508}\r",
                                              R"({"status":509,"x":{"y":)",
                                              R"({"status":510},)"};
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    Counter together;
    Counter apart;
    std::string text;
    for (int i = 0; i < 300; ++i) {
      const std::string line = random() % (2 + seed * 2) == 0
                                   ? odd_lines[random() % odd_lines.size()]
                                   : R"({"status":200,"api":"a)" + std::to_string(i % 7) + R"("})";
      apart.Feed(line);
      text += line + '\n';
    }
    together.Feed(text);
    ASSERT_EQ(together.Text(), apart.Text()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace throttlewatch::test
