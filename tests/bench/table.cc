#include "bench/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace throttlewatch::bench {
namespace {

std::string_view Describe(Figure figure) {
  static const std::map<Figure, std::string_view> descriptions = {
      {Figure::kLineRate, "lines a CPU-second"},
      {Figure::kByteRate, "MiB a CPU-second"},
      {Figure::kByteCost, "CPU ns a byte"},
      {Figure::kCpuShare, "% of a core"},
      {Figure::kMemory, "resident MiB"},
      {Figure::kPeakMemory, "peak MiB"},
      {Figure::kLatency, "ms until visible"},
      {Figure::kLosslessRate, "datagrams a second, none lost"},
      {Figure::kDatagramCost, "CPU µs a datagram"},
      {Figure::kCallCost, "CPU µs added to a call"},
      {Figure::kStartCost, "CPU ms added to start-up"},
      {Figure::kScrapeTime, "ms a scrape"},
      {Figure::kScrapeSize, "MiB a scrape"},
      {Figure::kStall, "ms of stalled ingest"},
      {Figure::kWallRate, "lines a second"},
      {Figure::kWallTime, "ms"},
  };
  return descriptions.at(figure);
}

// Three significant digits, which is more than repeats from run to run.
std::string Rounded(double value) {
  if (value >= 999'500) return Rounded(value / 1e6) + " M";
  if (value >= 9'995) return Rounded(value / 1e3) + " k";
  return fmt::format("{:.{}f}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

std::optional<double> Find(const Results& results, Column column, Figure figure) {
  if (!results.contains(column) || !results.at(column).medians.contains(figure)) return {};
  return results.at(column).medians.at(figure);
}

bool AtSenderLimit(const Results& results, Column column) {
  return Find(results, column, Figure::kAtSenderLimit).has_value();
}

std::string Cell(const Results& results, Column column, Figure figure) {
  if (!results.contains(column)) return "";
  const auto value = Find(results, column, figure);
  if (!value) return "failed";
  return Rounded(*value) + (AtSenderLimit(results, column) ? " (sender's limit)" : "");
}

std::string_view Heading(Column column) {
  if (column == Column::kBaseline) return "baseline";
  return NameOf(column == Column::kMtail ? Program::kMtail : Program::kFluentBit);
}

std::string Goal(const Target& target) {
  const char* sign = target.bound == Target::Bound::kAtLeast ? "≥" : "≤";
  if (!target.of) return fmt::format("{} {}", sign, target.value);
  return fmt::format("{} {}x {}{}", sign, target.value, Heading(*target.of),
                     target.figure == Figure::kLosslessRate ? ", or the sender's limit" : "");
}

std::string Verdict(const Target& target, const Results& results) {
  const auto ours = Find(results, Column::kAgent, target.figure);
  const auto unit = target.of ? Find(results, *target.of, target.figure) : 1;
  if (!ours) return "**no**";
  if (AtSenderLimit(results, Column::kAgent)) return "yes";
  if (!unit || *unit == 0) return "not measured";
  const double ratio = *ours / *unit;
  const bool met =
      target.bound == Target::Bound::kAtLeast ? ratio >= target.value : ratio <= target.value;
  return (met ? "yes" : "**no**") + (target.of ? ", " + Rounded(ratio) + "x" : "");
}

std::string TableLine(const Row& row, const Results& results, Figure figure, bool first) {
  std::vector<std::string> goals;
  std::vector<std::string> verdicts;
  for (const Target& target : row.targets) {
    if (target.figure != figure) continue;
    goals.push_back(Goal(target));
    verdicts.push_back(Verdict(target, results));
  }
  const auto cell = [&](Column column) { return Cell(results, column, figure); };
  return fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} | {} |\n",
                     first ? "`" + row.name + "`" : "", first ? row.work : "", Describe(figure),
                     cell(Column::kAgent), cell(Column::kFluentBit), cell(Column::kMtail),
                     row.baseline ? row.baseline->name + ": " + cell(Column::kBaseline) : "",
                     fmt::join(goals, "; "), fmt::join(verdicts, "; "));
}

}  // namespace

std::string TableHead() {
  return "| row | work | figure | throttlewatch | Fluent Bit | mtail | baseline | target | met |\n"
         "|---|---|---|--:|--:|--:|--:|---|---|\n";
}

std::string TableLines(const Row& row, const Results& results) {
  std::string lines;
  std::vector<Figure> shown;
  for (const Target& target : row.targets) {
    if (std::ranges::count(shown, target.figure) > 0) continue;
    lines += TableLine(row, results, target.figure, shown.empty());
    shown.push_back(target.figure);
  }
  return lines;
}

}  // namespace throttlewatch::bench
