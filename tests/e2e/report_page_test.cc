// The HTML report, as Chromium shows and prints it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/agent.h"
#include "support/browser.h"
#include "support/log_lines.h"

namespace throttlewatch::test {
namespace {

// Two spells of ten minutes, six hours apart. Of 37 callers, 20 are refused in the second spell,
// and one more logs only its failures.
std::string ThirtySevenCallers() {
  std::string lines;
  for (const int start : {0, 6 * 3600}) {
    for (int second = start; second < start + 600; second += 2) {
      const std::string time = fmt::format(R"(,"ts":{})", 1798848000 + second);
      for (int i = 0; i < 36; ++i) {
        const bool is_refused = start > 0 && i < 20 && second % 20 < 6;
        const std::string quota =
            fmt::format(R"(,"limit":100,"remaining":{})", is_refused ? 0 : 50);
        lines += RequestLine(fmt::format("service-{}", i),
                             fmt::format("api.example.com/v1/things-{}", i), is_refused ? 429 : 200,
                             time + quota);
      }
      if (start > 0 && second % 10 == 0) lines += HitLine("legacy", "sync", time);
    }
  }
  return lines;
}

TEST(ReportPage, ItsChartsShareOneAxisItsTilesAddUpAndItPrintsOnFourPages) {
  const TempDir dir;
  WriteFile(dir / "a.log", ThirtySevenCallers());
  ASSERT_EQ(RunProgram(dir, {"report", "--html", "page.html", "a.log"}).status, 0);
  Browser browser;
  browser.Open("file://" + dir / "page.html");
  const auto texts = [&](const std::string& selector) {
    return browser.Evaluate("[...document.querySelectorAll('" + selector +
                            "')].map(n => n.textContent)");
  };
  EXPECT_THAT(texts(".totals b").dump(), testing::StartsWith(R"(["21,600","1,800","8.3%","60")"));
  EXPECT_EQ(
      browser.Evaluate("new Set([...document.querySelectorAll('.plot')].map(plot => "
                       "[...plot.querySelectorAll('.tick')].map(n => n.outerHTML).join())).size"),
      1);
  EXPECT_GE(browser.Evaluate("document.querySelector('.plot').querySelectorAll('.tick').length"),
            3);
  EXPECT_EQ(texts(".silence")[0], "5h50m cut");
  EXPECT_EQ(texts(".value.warning, .value.critical"), nlohmann::json({"5%", "1%"}));
  EXPECT_EQ(browser.Evaluate(
                "[...document.querySelectorAll('.alert')].filter(card => "
                "card.innerText.includes('legacy') && card.querySelector('.refused')).length"),
            0);
  EXPECT_LE(browser.PrintedPages(), 4);
}

}  // namespace
}  // namespace throttlewatch::test
