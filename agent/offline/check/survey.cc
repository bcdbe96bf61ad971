#include "offline/check/survey.h"

#include <algorithm>

#include "count/pipeline.h"
#include "offline/check/key_guess.h"
#include "offline/check/key_usage.h"
#include "offline/logs/log_reader.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostKeyedCauses = 32;
constexpr size_t kMostGuesses = 4;
constexpr int kLinesToGuessFrom = 500;  // of each log

// Stands before each log's Source, to see the text of lines that give no event, and behind it.
class Surveyor final : private Inspector, private LineSink {
 public:
  Surveyor(Pipeline& pipeline, Time now) : pipeline_(pipeline), now_(now) {}

  void Read(const SurveyedLog& log) {
    Source source(pipeline_, log.input, LogName(log.path), this);
    source_ = &source;
    input_ = &log.input;
    guesses_left_ = kLinesToGuessFrom;
    usage_.StartLog();
    survey_.files.push_back(source.name());
    LogReader reader(log.path, log.options.max_line_bytes, *this);
    while (reader.ReadChunk()) {
    }
    source_ = nullptr;
  }

  Survey Take() {
    survey_.keys = usage_.Take();
    std::sort(survey_.causes.begin(), survey_.causes.end(), [](const auto& a, const auto& b) {
      return std::tie(a.cause, a.key) < std::tie(b.cause, b.key);
    });
    survey_.snapshot = pipeline_.tally().Take(now_);
    std::vector<Caller>& callers = survey_.snapshot.callers;
    std::sort(callers.begin(), callers.end(), [](const Caller& a, const Caller& b) {
      return std::tie(b.rate_limited, b.requests, a.service, a.name, a.labels) <
             std::tie(a.rate_limited, a.requests, b.service, b.name, b.labels);
    });
    return std::move(survey_);
  }

 private:
  bool Line(std::string_view text, const LinePlace& place) override {
    line_ = text;
    return source_->Line(text, place);
  }
  void Oversized(const LinePlace& place) override { source_->Oversized(place); }
  bool IsWhole(std::string_view text) override { return source_->IsWhole(text); }
  bool Flush(bool at_end) override {
    line_ = {};
    return source_->Flush(at_end);
  }
  void SetMuted(bool muted) override { source_->SetMuted(muted); }

  void OnEvent(const Source& /*source*/, const Event& event, const Fields& fields) override {
    pipeline_.tally().Add(event, now_);
    usage_.Note(event, fields);
    fields_ = &fields;
    if (event.service == kUnknownLabel) Sight(survey_.no_service);
    if (!event.IsAttempt()) return;
    if (event.name == kUnknownLabel) Sight(survey_.no_api);
    if (event.named_by_url && (fields.traits & kEveryAttempt) != 0) Sight(survey_.proxied);
    survey_.numbers_attempts |= event.attempt != 0;
  }

  void OnCause(const Source& /*source*/, Cause cause, const CauseDetail& detail) override {
    const std::string_view key = detail.key;
    if (cause == Cause::kCounted) return;
    if (cause == Cause::kNoEvent && guesses_left_ > 0) Guess();
    auto& causes = survey_.causes;
    auto known = std::find_if(causes.begin(), causes.end(), [&](const CauseSighting& sighting) {
      return sighting.cause == cause && sighting.key == key;
    });
    if (known != causes.end()) return Sight(*known);
    if (!key.empty() && causes.size() >= kMostKeyedCauses) return OnCause(*source_, cause, {});
    CauseSighting& added = causes.emplace_back();
    added.cause = cause;
    added.key = key;
    // A remark about a unit follows its event, whose fields still stand.
    if (cause == Cause::kDurationUnit) added.number = ParseAmount(fields_->Text(Field::kDuration));
    if (cause == Cause::kRetryAfterUnit) {
      added.number = ParseAmount(fields_->Text(Field::kRetryAfter));
    }
    Sight(added);
  }

  void Guess() {
    --guesses_left_;
    const GuessedKeys keys = GuessKeys(line_);
    if (keys.status.empty()) return;
    for (KeyGuess& guess : survey_.guesses) {
      if (guess.status_key == keys.status) return Sight(guess);
    }
    if (survey_.guesses.size() == kMostGuesses) return;
    KeyGuess& added = survey_.guesses.emplace_back();
    added.status_key = keys.status;
    added.url_key = keys.url;
    Sight(added);
  }

  void Sight(Sighting& sighting) {
    if (sighting.count++ == 0) {
      sighting.file = source_->name();
      sighting.line = source_->place().line;
    }
    if (sighting.last_log == survey_.files.size()) return;
    sighting.last_log = survey_.files.size();
    sighting.inputs.insert(*input_);
  }

  Pipeline& pipeline_;
  Time now_;
  Survey survey_;
  KeyUsage usage_;

  // The log and the line in hand.
  Source* source_ = nullptr;
  const std::string* input_ = nullptr;
  int guesses_left_ = 0;
  std::string_view line_;
  const Fields* fields_ = nullptr;
};

}  // namespace

Survey SurveyLogs(const std::vector<SurveyedLog>& logs, const TallyOptions& options, Time now) {
  // The survey has every cause, with its count, so the pipeline's own notices would only repeat it.
  Pipeline pipeline(
      options, [](Level, const std::string&) {}, now);
  Surveyor surveyor(pipeline, now);
  for (const SurveyedLog& log : logs) {
    pipeline.Configure({}, log.options);
    surveyor.Read(log);
  }
  return surveyor.Take();
}

}  // namespace throttlewatch
