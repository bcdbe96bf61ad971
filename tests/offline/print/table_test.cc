#include "offline/print/table.h"

#include <gtest/gtest.h>

namespace throttlewatch::test {
namespace {

TEST(Table, AlignsByWhatTheTerminalShows) {
  Table table({Table::kLeft, Table::kLeft, Table::kRight, Table::kLeft});
  table.Add({"报告", "", "1", "x"});
  table.Add({"é", "", "100"});
  EXPECT_EQ(table.Render(1), " 报告    1  x\n é     100\n");
}

TEST(Table, SpellsOutControlCharacters) {
  Table table({Table::kLeft});
  table.Add({"a\x1b[2J\n"});
  EXPECT_EQ(table.Render(0), "a\\u001b[2J\\u000a\n");
}

TEST(Wrap, HangsUnderItsLead) {
  const std::string word(96, 'x');
  EXPECT_EQ(Wrap("* ", word + " a b"), "* " + word + " a\n  b\n");
}

}  // namespace
}  // namespace throttlewatch::test
