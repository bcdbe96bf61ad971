// A report as one page that loads nothing and runs nothing.
#include "offline/print/words.h"
#include "offline/report/chart.h"
#include "offline/report/layout.h"

namespace throttlewatch {
namespace {

constexpr size_t kHtmlFindings = 50;
constexpr size_t kHtmlLimiters = 20;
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
      report.ratio > 0.05 ? "critical" : (report.ratio > 0.01 ? "warning" : ""));
  add(FormatCount(report.retries), Say("retries, {} early", FormatCount(report.early_retries)), "");
  return html + "</section>\n";
}

// The chart of a finding that began at some moment.
std::string FindingChart(const Report& report, const Finding& finding) {
  if (finding.began == kNoTime) return "";
  const auto is_subject = [&finding](const Row& row) {
    const Row& subject = finding.subject;
    return row.service == subject.service && row.name == subject.name &&
           row.labels == subject.labels;
  };
  if (finding.subject_kind == "api") {
    for (const CallerStudy& study : report.callers) {
      if (!is_subject(study.caller)) continue;
      return Chart(study.profile.series, Plot::kRequests, report.coverage, finding.began);
    }
  }
  const bool is_cache = finding.subject_kind == "cache";
  for (const GaugeStudy& study : is_cache ? report.caches : report.queues) {
    if (!is_subject(study.row)) continue;
    return Chart(study.series, is_cache ? Plot::kHitRatio : Plot::kDepth, report.coverage,
                 finding.began);
  }
  return "";
}

std::string FindingsHtml(const Report& report) {
  std::string html = "<h2>Findings<small>worst first</small></h2>\n";
  if (report.findings.empty()) html += Say("<p class=\"card\">{}</p>\n", NothingFound(report));
  for (size_t i = 0; i < std::min(report.findings.size(), kHtmlFindings); ++i) {
    const Finding& finding = report.findings[i];
    html +=
        Say("<section class=\"card alert {0}\"><p>{0} &middot; {1}</p><h3>{2}: {3}</h3><p>{4}</p>"
            "<p><b>Fix:</b> {5}</p>{6}</section>\n",
            SeverityName(finding.severity), finding.id, Escape(RowName(finding.subject)),
            Escape(finding.headline), Escape(finding.evidence), Escape(finding.advice),
            FindingChart(report, finding));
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
  std::string html;
  size_t refused = 0;
  for (const CallerStudy& study : report.callers) {
    if (study.caller.rate_limited == 0 || ++refused > kHtmlLimiters) continue;
    html += Say(
        "<section class=\"card\"><h3>{}</h3><p>{}</p><p class=\"quiet\">{}</p>{}</section>\n",
        Escape(RowName(study.caller)), LimiterWords(study.limiter), Escape(study.limiter.evidence),
        Chart(study.profile.series, Plot::kRequests, report.coverage));
  }
  if (refused == 0) return "";
  return Say("<h2>Limiters</h2>\n<div class=\"columns\">{}</div>\n{}", html,
             MoreHtml(refused, kHtmlLimiters));
}

std::string CallersHtml(const Report& report) {
  if (report.callers.empty()) return "";
  const std::vector<Cells> rows = Inventory(report, kHtmlCallers);
  std::string html = "<h2>Callers</h2>\n<section class=\"card\"><table><thead><tr>";
  for (const std::string& heading : rows[0]) html += Say("<th>{}</th>", heading);
  html += "</tr></thead><tbody>\n";
  for (const Cells& row : std::span(rows).subspan(1)) {
    html += Say(R"(<tr><td class="name">{}</td>)", Escape(row[0]));
    for (size_t i = 1; i < row.size(); ++i) {
      html += Say(R"(<td data-title="{}">{}</td>)", rows[0][i], row[i]);
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></section>\n" + MoreHtml(report.callers.size(), kHtmlCallers);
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
             TotalsHtml(report) + FindingsHtml(report) + TimelineHtml(report) +
                 LimitersHtml(report) + CallersHtml(report) + NotesHtml(report));
}

}  // namespace throttlewatch
