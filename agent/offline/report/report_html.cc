// A report as one page that loads nothing and runs nothing.
#include "offline/print/words.h"
#include "offline/report/chart.h"
#include "offline/report/layout.h"

namespace throttlewatch {
namespace {

constexpr size_t kHtmlFindings = 50;
constexpr size_t kHtmlLimiters = 20;
constexpr size_t kHtmlQuotas = 50;
constexpr size_t kHtmlCallers = 500;

constexpr std::string_view kStatusStyle =
#include <status.css.inc>
    ;
constexpr std::string_view kReportStyle =
#include <report.css.inc>
    ;

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    escaped += Contains(R"(&<>"')", {&c, 1}) ? Say("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string MoreHtml(size_t count, size_t shown) {
  if (count <= shown) return "";
  return Say("<p class=\"quiet\">And {} more; --json has them all.</p>\n",
             FormatCount(count - shown));
}

std::string TotalsHtml(const Report& report) {
  std::string html = R"(<section class="card totals">)";
  const auto add = [&html](const std::string& value, std::string_view name, std::string_view tone) {
    html += Say(R"(<p class="{}"><b class="toned">{}</b><span class="quiet">{}</span></p>)", tone,
                value, name);
  };
  add(FormatCount(report.requests), "requests", "");
  add(FormatCount(report.rate_limited), "rate limited", "");
  add(Percent(report.ratio), "429 ratio",
      report.ratio > report.thresholds.critical
          ? "critical"
          : (report.ratio > report.thresholds.warning ? "warning" : ""));
  add(CountOrUnknown(report.retries),
      Known(report.retries) ? Say("retries, {} early", FormatCount(report.early_retries))
                            : "retries",
      "");
  add(CountOrUnknown(report.given_up), "calls given up", "");
  return html + "</section>\n";
}

// The chart of a finding that began at some moment.
std::string FindingChart(const Report& report, const Finding& finding) {
  if (finding.began == kNoTime) return "";
  const Plot plot = finding.subject_kind == "api"     ? Plot::kRequests
                    : finding.subject_kind == "cache" ? Plot::kHitRatio
                                                      : Plot::kDepth;
  return Chart(finding.series, plot, report.coverage, finding.began);
}

std::string FindingsHtml(const Report& report) {
  std::string html = "<h2>Findings<small>worst first</small></h2>\n";
  if (report.findings.empty()) html += Say("<p class=\"card\">{}</p>\n", NothingFound(report));
  for (size_t i = 0; i < std::min(report.findings.size(), kHtmlFindings); ++i) {
    const Finding& finding = report.findings[i];
    html += Say(
        "<section class=\"card alert {0}\"><p>{0} &middot; {1}</p><h3>{2}: {3}</h3><p>{4}</p>"
        "<p><b>Fix:</b> {5}</p>{6}</section>\n",
        SeverityName(finding.severity), finding.id, Escape(finding.title), Escape(finding.headline),
        Escape(finding.services.size() > 1
                   ? Say("{} Services: {}.", finding.evidence, ServicesWords(finding))
                   : finding.evidence),
        Escape(finding.advice), FindingChart(report, finding));
  }
  return html + MoreHtml(report.findings.size(), kHtmlFindings);
}

std::string TimelineHtml(const Report& report) {
  if (report.timeline.bins().empty()) return "";
  const bool has_ratio = report.ratio > 0;
  return Say("<h2>Timeline<small>UTC</small></h2>\n<section class=\"card\">{}{}</section>\n",
             Chart(report.timeline, Plot::kRequests, report.coverage),
             has_ratio ? Chart(report.timeline, Plot::kRefusedRatio, report.coverage) : "");
}

std::string LimitersHtml(const Report& report) {
  const std::vector<const CallerStudy*> studies = StudiesWithLimiters(report);
  if (studies.empty()) return "";
  std::string html;
  for (const CallerStudy* study :
       std::span(studies).first(std::min(studies.size(), kHtmlLimiters))) {
    html +=
        Say("<section class=\"card\"><h3>{}</h3><p>{}</p><p class=\"quiet\">{}</p>{}</section>\n",
            Escape(RowName(study->caller)), LimiterWords(study->limiter),
            Escape(study->limiter.evidence),
            Chart(study->profile.series, Plot::kRequests, report.coverage));
  }
  return Say("<h2>Limiters</h2>\n<div class=\"columns\">{}</div>\n{}", html,
             MoreHtml(studies.size(), kHtmlLimiters));
}

// `rows` begin with the headings. `count` is how many rows there would be with no limit.
std::string TableHtml(std::string_view title, const std::vector<Cells>& rows, size_t count) {
  if (count == 0) return "";
  std::string html = Say("<h2>{}</h2>\n<section class=\"card\"><table><thead><tr>", title);
  for (const std::string& heading : rows[0]) html += Say("<th>{}</th>", heading);
  html += "</tr></thead><tbody>\n";
  for (const Cells& row : std::span(rows).subspan(1)) {
    html += Say(R"(<tr><td class="name">{}</td>)", Escape(row[0]));
    for (size_t i = 1; i < row.size(); ++i)
      html += Say(R"(<td data-title="{}">{}</td>)", rows[0][i], Escape(row[i]));
    html += "</tr>\n";
  }
  return html + "</tbody></table></section>\n" + MoreHtml(count, rows.size() - 1);
}

std::string QuotasHtml(const Report& report) {
  size_t count = 0;
  const std::vector<Cells> rows = QuotaRows(report, kHtmlQuotas, count);
  return TableHtml("Quotas", rows, count);
}

std::string CallersHtml(const Report& report) {
  return TableHtml("Callers", Inventory(report, kHtmlCallers), report.callers.size());
}

std::string NotesHtml(const Report& report) {
  if (report.notes.empty()) return "";
  std::string html = "<h2>Notes</h2>\n<section class=\"card\">";
  for (const std::string& note : report.notes) html += Say("<p>{}</p>", Escape(note));
  return html + "</section>\n";
}

}  // namespace

std::string ReportHtml(const Report& report) {
  return Say(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>throttlewatch report</title>
<style>
{}{}</style>
</head>
<body>
<header><h1>throttlewatch<span>report</span></h1><p class="quiet">{}</p></header>
<main>
{}</main>
</body>
</html>
)",
             kStatusStyle, kReportStyle, Escape(Scope(report.coverage)),
             TotalsHtml(report) + FindingsHtml(report) + QuotasHtml(report) + TimelineHtml(report) +
                 LimitersHtml(report) + CallersHtml(report) + NotesHtml(report));
}

}  // namespace throttlewatch
