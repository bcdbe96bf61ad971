// Advice on numbers that the decoder cannot interpret by itself: a duration or a wait with no unit,
// and attempts that are counted from 0.
#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"
#include "offline/check/advisers.h"
#include "offline/check/unit_guess.h"

namespace throttlewatch {
namespace {

// The inputs for which a field's values lead to the same conclusion.
struct UnitCase {
  UnitGuess guess;
  std::string key;
  SamplePlace first;
  std::set<std::string> inputs;
};

// `units` applies to all of a field's keys on an input, so a unit is chosen only if they all agree.
std::vector<UnitCase> FindUnitCases(const Survey& survey, const TrialResult& sample, Field field) {
  struct Values {
    SamplePlace first;
    std::vector<BareNumber> numbers;
  };
  std::map<std::string, std::map<std::string, Values>> by_input_and_key;
  for (const auto& [place, attempt] : sample.attempts) {
    const SampledSpan& span = field == Field::kDuration ? attempt.duration : attempt.retry_after;
    if (!Known(span.bare_number)) continue;
    Values& values = by_input_and_key[survey.logs[place.log].input][span.key];
    if (values.numbers.empty()) values.first = place;
    values.numbers.push_back({span.bare_number, survey.samples[place.log].Find(place.line)});
  }
  std::vector<UnitCase> cases;
  for (const auto& [input, keys] : by_input_and_key) {
    UnitCase found;
    for (const auto& [key, values] : keys) {
      const UnitGuess guess = GuessUnit(field, key, values.numbers);
      if (found.key.empty()) found = {guess, key, values.first};
      auto& choices = found.guess.choices;
      for (const std::string_view unit : guess.choices) {
        if (std::count(choices.begin(), choices.end(), unit) == 0) choices.push_back(unit);
      }
    }
    auto same = std::find_if(cases.begin(), cases.end(), [&](const UnitCase& known) {
      return known.guess.choices == found.guess.choices;
    });
    if (same == cases.end()) same = cases.insert(same, found);
    same->inputs.insert(input);
  }
  return cases;
}

// "46s if the unit is ms, or 46ms if the unit is us".
std::string DescribeChoices(const UnitGuess& guess) {
  std::string text;
  for (const std::string_view unit : guess.choices) {
    text += fmt::format("{}{} if the unit is {}", text.empty() ? "" : ", or ",
                        FormatSpan(guess.median * UnitSeconds(unit).value_or(0)), unit);
  }
  return text;
}

std::string TryUnit(const UnitCase& found, Field field, Trials& trials) {
  const std::string name(FieldName(field));
  const UnitGuess& guess = found.guess;
  if (guess.choices.size() != 1) {
    return fmt::format(
        "The log does not show which unit it is: a typical value, {}, is {}. Set "
        "`units: {{{}: UNIT}}` on the input to the one that is right.",
        guess.median, DescribeChoices(guess), name);
  }
  const std::string unit(guess.choices.front());
  const bool accepted = trials.Accept(
      {{found.inputs, Setting::Option::kUnits, name, unit}}, [](auto& before, auto& after) {
        return after.HasSameRequests(before) &&
               after.lines.Lines(Result::kRemark) < before.lines.Lines(Result::kRemark);
      });
  return fmt::format(
      "It seems to be in {}, because {}; a typical value, {}, is then {}. {}", unit, guess.reason,
      guess.median, FormatSpan(guess.median * UnitSeconds(unit).value_or(0)),
      accepted ? "If that is right, set `units`."
               : "But `units` does not suit the input's other lines, so put the unit "
                 "in the key's name, as in `" +
                     name + "_" + unit + "`.");
}

void AdviseOnUnit(const Survey& survey, const CauseSighting& seen, Trials& trials,
                  std::vector<CheckFinding>& findings) {
  const Field field = FieldLackingUnit(seen.cause);
  const std::string_view id = Describe(seen.cause).name;
  const std::vector<UnitCase> cases = FindUnitCases(survey, trials.current(), field);
  if (cases.empty()) {
    findings.push_back({id, fmt::format("{} ({}): {}.", Quote(seen.key), Where(survey, seen),
                                        Describe(seen.cause).explanation)});
  }
  for (const UnitCase& found : cases) {
    findings.push_back(
        {id,
         fmt::format("{} has no unit ({}), so {}. {}", Quote(found.key), Where(survey, found.first),
                     seen.cause == Cause::kRetryAfterGuessed
                         ? "it is taken for seconds, and no retry is judged early by it"
                         : "it is left out",
                     TryUnit(found, field, trials))});
  }
}

// If the key really counts from 0, every 1 follows a 0. More 1s than 0s mean that some lines count
// from 1, and the setting would turn their first attempts into retries.
bool CountsFromZero(const TrialResult& before, const TrialResult& after) {
  uint64_t new_retries = 0;
  for (const auto& [place, attempt] : before.attempts) {
    if (attempt.number == 1 && after.attempts.at(place).number > 1) ++new_retries;
  }
  const uint64_t zeros = before.Count(Cause::kAttemptZero) - after.Count(Cause::kAttemptZero);
  return after.HasSameRequests(before) && zeros > 0 && new_retries <= zeros;
}

CheckFinding AdviseOnAttemptZero(const Survey& survey, const CauseSighting& seen, Trials& trials) {
  const bool accepted = trials.Accept(
      {{seen.inputs, Setting::Option::kFields, "retry_count", seen.key}}, CountsFromZero);
  return {Describe(seen.cause).name,
          fmt::format("{} counts from 0 ({}), so first retries are missed. {}", Quote(seen.key),
                      Where(survey, seen),
                      accepted ? "Name it as `retry_count` in `fields`."
                               : "Other lines seem to count differently, so no setting suits them "
                                 "all. Log 1 for every first attempt.")};
}

}  // namespace

void AdviseOnValues(const Survey& survey, Trials& trials, std::vector<CheckFinding>& findings) {
  std::set<Field> advised;
  for (const CauseSighting& seen : survey.causes) {
    if (seen.key.empty()) continue;
    const Field field = FieldLackingUnit(seen.cause);
    if (seen.cause == Cause::kAttemptZero) {
      findings.push_back(AdviseOnAttemptZero(survey, seen, trials));
    } else if (field != Field::kNone && advised.insert(field).second) {
      AdviseOnUnit(survey, seen, trials, findings);
    }
  }
}

}  // namespace throttlewatch
