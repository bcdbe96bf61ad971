#include "offline/trace/trace.h"

#include "offline/logs/log_reader.h"
#include "offline/print/json.h"
#include "offline/print/table.h"
#include "offline/print/words.h"

namespace throttlewatch {
namespace {

class Tracer {
 public:
  Tracer(const ReadRequest& request, Trace& trace) : request_(request), steps_(trace.steps) {}

  void Add(const Event& event, const Origin& origin, const Tally::Counted& counted) {
    if (counted.caller == nullptr || event.kind == Kind::kRetry) return;
    is_job_id = is_job_id || event.id_owner == IdOwner::kJob;
    const auto known = latest_.find(counted.caller);
    TraceStep* before = known != latest_.end() ? &steps_[known->second] : nullptr;
    const bool second_half = event.IsAttempt() && counted.verdict.requests == 0;
    if (left_out > 0 || (steps_.size() == kMostTraceSteps && !second_half)) {
      left_out += second_half ? 0 : 1;
      return;
    }
    if (second_half && before != nullptr) return Fill(*before, event, counted.verdict);

    TraceStep step{.kind = event.IsAttempt() ? Kind::kRequest : event.kind,
                   .caller = static_cast<const Row&>(*counted.caller),
                   .at = origin.own_time ? origin.at : kNoTime,
                   .file = LogName(request_.logs[origin.log].path),
                   .line = origin.line};
    if (event.IsAttempt()) {
      step.attempt = before != nullptr ? before->attempt + 1 : 1;
      if (before != nullptr) step.told_seconds = before->retry_after_seconds;
      if (before != nullptr && before->at != kNoTime && step.at != kNoTime) {
        step.waited_seconds = Seconds(step.at - before->at);
      }
      Fill(step, event, counted.verdict);
      latest_[counted.caller] = steps_.size();
    }
    steps_.push_back(std::move(step));
  }

  uint64_t left_out = 0;
  bool is_job_id = false;

 private:
  static void Fill(TraceStep& step, const Event& event, const Verdict& verdict) {
    step.status = event.status;
    if (event.attempt > 0) step.attempt = event.attempt;
    if (verdict.rate_limited > 0) step.rate_limited = true;
    if (verdict.early_retries > 0) step.early = true;
    if (Known(event.duration_seconds)) step.duration_seconds = event.duration_seconds;
    if (Known(event.SureRetryAfter())) step.retry_after_seconds = event.SureRetryAfter();
  }

  const ReadRequest& request_;
  std::vector<TraceStep>& steps_;
  boost::unordered_flat_map<const Caller*, size_t> latest_;
};

std::string WaitWords(const TraceStep& step) {
  if (!Known(step.waited_seconds)) return "";
  if (!Known(step.told_seconds)) return Span(step.waited_seconds);
  return Say("{} of {}{}", Span(step.waited_seconds), Span(step.told_seconds),
             step.early ? ", EARLY" : "");
}

std::string Outcome(const Trace& trace) {
  uint64_t attempts = 0;
  uint64_t refused = 0;
  uint64_t early = 0;
  for (const TraceStep& step : trace.steps) {
    attempts += step.kind == Kind::kRequest ? 1 : 0;
    refused += step.rate_limited ? 1 : 0;
    early += step.early ? 1 : 0;
  }
  const TraceStep& first = trace.steps.front();
  const TraceStep& last = trace.steps.back();
  std::string text = Plural(attempts, "attempt");
  if (first.at != kNoTime && last.at > first.at) text += " in " + Span(Seconds(last.at - first.at));
  text += Say(", {} rate limited", refused);
  if (early > 0) text += Say(", {} before Retry-After was up", early);
  if (last.kind == Kind::kRetryExhausted) return text + ". The caller gave up.";
  if (last.rate_limited) return text + ". It was not tried again in these logs.";
  return last.status == 0 ? text + "." : Say("{}. It ended with {}.", text, last.status);
}

}  // namespace

Trace MakeTrace(const ReadRequest& request, const std::string& request_id) {
  Trace trace{request_id};
  Tracer tracer(request, trace);
  const Coverage coverage = MergedLogs(request).Read(
      [&](const Event& event, const Origin& origin, const Tally::Counted& counted) {
        tracer.Add(event, origin, counted);
      },
      [&](const Event& event) { return event.request_id == request_id; });
  trace.notes = Caveats(coverage);
  if (tracer.is_job_id) {
    trace.notes.emplace_back("This id names a job, so these may be different calls.");
  }
  if (tracer.left_out > 0) {
    trace.notes.push_back(
        Say("{} are not shown; narrow it with --since.", Plural(tracer.left_out, "later attempt")));
  }
  return trace;
}

std::string TraceText(const Trace& trace) {
  if (trace.steps.empty()) {
    return Say("No attempt has the request id {}. Name the rotated logs too.\n",
               Printable(trace.request_id)) +
           NotesText(trace.notes);
  }
  const std::string caller = RowName(trace.steps.front().caller);
  const bool one_caller =
      std::all_of(trace.steps.begin(), trace.steps.end(),
                  [&](const TraceStep& step) { return RowName(step.caller) == caller; });
  Table table({Table::kRight, Table::kLeft, Table::kLeft, Table::kLeft, Table::kLeft, Table::kRight,
               Table::kRight, Table::kLeft});
  table.Add({"#", "time", one_caller ? "" : "caller", "waited", "status", "took", "Retry-After",
             "where"});
  for (const TraceStep& step : trace.steps) {
    const bool gave_up = step.kind == Kind::kRetryExhausted;
    table.Add({gave_up ? "" : std::to_string(step.attempt),
               step.at == kNoTime ? "-" : FormatTime(step.at),
               one_caller ? "" : RowName(step.caller), WaitWords(step),
               gave_up ? "gave up" : (step.status == 0 ? "-" : std::to_string(step.status)),
               Span(step.duration_seconds), Span(step.retry_after_seconds),
               Say("{}:{}", step.file, step.line)});
  }
  return Wrap("", one_caller ? trace.request_id + ": " + caller : trace.request_id) +
         Wrap("", Outcome(trace)) + "\n" + table.Render() + NotesText(trace.notes);
}

std::string TraceJson(const Trace& trace) {
  Json attempts = Json::array();
  bool gave_up = false;
  for (const TraceStep& step : trace.steps) {
    gave_up = step.kind == Kind::kRetryExhausted;
    if (gave_up) continue;
    Json& one = attempts.emplace_back(JsonRow(step.caller));
    one["attempt"] = step.attempt;
    one["time"] = JsonTime(step.at);
    one["status"] = step.status == 0 ? Json() : Json(step.status);
    one["rate_limited"] = step.rate_limited;
    one["duration_seconds"] = JsonNumber(step.duration_seconds);
    one["retry_after_seconds"] = JsonNumber(step.retry_after_seconds);
    one["waited_seconds"] = JsonNumber(step.waited_seconds);
    one["told_to_wait_seconds"] = JsonNumber(step.told_seconds);
    one["early"] = step.early;
    one["file"] = step.file;
    one["line"] = step.line;
  }
  Json json;
  json["request_id"] = trace.request_id;
  json["attempts"] = std::move(attempts);
  json["gave_up"] = gave_up;
  json["notes"] = trace.notes;
  return JsonText(json);
}

}  // namespace throttlewatch
