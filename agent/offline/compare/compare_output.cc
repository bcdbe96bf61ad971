// Formats a comparison as text for a terminal, and as JSON.
#include "offline/compare/compare.h"
#include "offline/print/json.h"
#include "offline/print/table.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

constexpr size_t kComparedCallersShown = 10;

struct MeasureStyle {
  std::string_view key;
  std::string_view name;
  std::string (*format)(double);
};

// In the order of Measure.
constexpr auto kMeasureStyles = std::to_array<MeasureStyle>({
    {"requests_per_second", "traffic", Pace},
    {"ratio", "429 ratio", Percent},
    {"retry_rate", "retry rate", Percent},
    {"latency_seconds", "latency", Span},
    {"limit", "limit", Amount},
    {"out_of_credit", "out of credit", Amount},
});

struct JudgementStyle {
  std::string_view key;
  std::string_view words;
};

// In the order of Judgement.
constexpr auto kJudgementStyles = std::to_array<JudgementStyle>({
    {"worse", "WORSE"},
    {"too_little_data", "too little data"},
    {"better", "better"},
    {"higher", "higher"},
    {"lower", "lower"},
    {"same", "no clear change"},
});

const MeasureStyle& StyleOf(Measure measure) {
  return kMeasureStyles[static_cast<size_t>(measure)];
}
const JudgementStyle& StyleOf(Judgement judgement) {
  return kJudgementStyles[static_cast<size_t>(judgement)];
}

std::string MeasureName(const Difference& difference) {
  std::string name(StyleOf(difference.measure).name);
  const bool named = !difference.dimension.empty() && difference.dimension != kDefaultLabel;
  return named ? difference.dimension + " " + name : name;
}

std::string Regressions(const ComparedCaller& caller) {
  std::string text;
  for (const Difference& difference : caller.differences) {
    if (difference.judgement != Judgement::kWorse) continue;
    const auto format = StyleOf(difference.measure).format;
    text += Say("{}{} {} -> {}", text.empty() ? "" : ", ", MeasureName(difference),
                format(difference.before), format(difference.after));
  }
  return text;
}

std::string Conclusion(const Comparison& comparison) {
  const auto count = [&comparison](Judgement judgement) {
    return static_cast<uint64_t>(
        std::count_if(comparison.callers.begin(), comparison.callers.end(),
                      [&](const ComparedCaller& caller) { return caller.judgement == judgement; }));
  };
  if (comparison.judgement == Judgement::kWorse) {
    const uint64_t worse = count(Judgement::kWorse);
    if (worse == 0) return Say("REGRESSION over all callers: {}.", Regressions(comparison.total));
    const ComparedCaller& worst = comparison.callers.front();
    return Say("REGRESSION in {}: {}.{}", RowName(worst.row), Regressions(worst),
               worse > 1 ? Say(" Also in {}.", Plural(worse - 1, "other caller")) : "");
  }
  if (comparison.judgement == Judgement::kTooLittleData) {
    return Say(
        "TOO LITTLE DATA to rule out a regression: {} ({}) and {} ({}) with a known ratio. Collect "
        "more, and compare again. Refusals that come in runs take longer to judge.",
        Plural(comparison.total.requests[0], "request"), comparison.side_names[0],
        FormatCount(comparison.total.requests[1]), comparison.side_names[1]);
  }
  const uint64_t unjudged = count(Judgement::kTooLittleData);
  if (unjudged == 0) return "No regression.";
  return Say("No regression overall, but {} had too little data to judge alone.",
             Plural(unjudged, "caller"));
}

void AddComparedRows(const std::string& name, const ComparedCaller& caller, Table& table) {
  table.Add({name, "requests", FormatCount(caller.requests[0]), FormatCount(caller.requests[1])});
  for (const Difference& difference : caller.differences) {
    const auto format = StyleOf(difference.measure).format;
    table.Add({"", MeasureName(difference), format(difference.before), format(difference.after),
               std::string(StyleOf(difference.judgement).words)});
  }
}

void AddComparedJson(const ComparedCaller& caller, Json& json) {
  json["judgement"] = StyleOf(caller.judgement).key;
  for (size_t i = 0; i < 2; ++i) {
    json["requests"][i == 0 ? "before" : "after"] = caller.requests[i];
    json["rate_limited"][i == 0 ? "before" : "after"] = caller.rate_limited[i];
  }
  json["limits"] = Json::array();
  for (const Difference& difference : caller.differences) {
    const bool is_limit = difference.measure == Measure::kLimit;
    Json& one = is_limit ? json["limits"].emplace_back()
                         : json[std::string(StyleOf(difference.measure).key)];
    if (is_limit) one["dimension"] = difference.dimension;
    one["before"] = JsonNumber(difference.before);
    one["after"] = JsonNumber(difference.after);
    if (!is_limit) one["deviations"] = JsonNumber(difference.deviations);
    one["judgement"] = StyleOf(difference.judgement).key;
  }
}

}  // namespace

std::string ComparisonText(const Comparison& comparison) {
  std::string text = Wrap("", Conclusion(comparison)) + "\n";
  Table spans({Table::kLeft, Table::kLeft});
  for (size_t i = 0; i < 2; ++i) {
    if (comparison.first[i] == kNoTime) continue;
    spans.Add({comparison.side_names[i],
               Say("{} to {} UTC", Moment(comparison.first[i]), Moment(comparison.last[i]))});
  }
  if (const std::string lines = spans.Render(); !lines.empty()) text += lines + "\n";

  Table table({Table::kLeft, Table::kLeft, Table::kRight, Table::kRight, Table::kLeft});
  table.Add({"", "", comparison.side_names[0], comparison.side_names[1]});
  const size_t callers = comparison.callers.size();
  if (callers != 1) AddComparedRows("all callers", comparison.total, table);
  for (size_t i = 0; i < std::min(callers, kComparedCallersShown); ++i) {
    if (callers != 1) table.Add({});
    AddComparedRows(RowName(comparison.callers[i].row), comparison.callers[i], table);
  }
  return text + table.Render() + MoreInJson(callers, kComparedCallersShown) +
         NotesText(comparison.notes);
}

std::string ComparisonJson(const Comparison& comparison) {
  Json json;
  const bool worse = comparison.judgement == Judgement::kWorse;
  const bool same = comparison.judgement == Judgement::kSame;
  json["verdict"] = worse ? "regression" : (same ? "no_regression" : "too_little_data");
  json["summary"] = Conclusion(comparison);
  for (size_t i = 0; i < 2; ++i) {
    Json& side = json[i == 0 ? "before" : "after"];
    side["name"] = comparison.side_names[i];
    side["from"] = JsonTime(comparison.first[i]);
    side["to"] = JsonTime(comparison.last[i]);
  }
  AddComparedJson(comparison.total, json["totals"]);
  json["callers"] = Json::array();
  for (const ComparedCaller& caller : comparison.callers) {
    Json& one = json["callers"].emplace_back(JsonRow(caller.row));
    AddComparedJson(caller, one);
  }
  json["notes"] = comparison.notes;
  return JsonText(json);
}

}  // namespace throttlewatch
