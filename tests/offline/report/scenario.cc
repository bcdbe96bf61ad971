#include "offline/report/scenario.h"

#include <queue>

namespace throttlewatch::test {

Time At(double seconds) {
  return Time(std::chrono::seconds(1798848000)) + Duration(std::llround(seconds * 1e3) * 1000);
}

std::string Attempt(double at, int status, const std::string& more, const std::string& service) {
  return R"({"ts":)" + std::to_string(At(at).time_since_epoch().count() / 1000) +
         R"(,"event":"api_request","service":")" + service + R"(","api":"create","status":)" +
         std::to_string(status) + more + "}\n";
}

std::string Member(const std::string& key, double value) {
  const bool whole = value == std::floor(value);
  return ",\"" + key +
         "\":" + (whole ? std::to_string(std::llround(value)) : std::to_string(value));
}

std::string Member(const std::string& key, const std::string& value) {
  return ",\"" + key + "\":\"" + value + "\"";
}

std::vector<double> Evenly(double from, double to, double per_second) {
  std::vector<double> times;
  for (int i = 0; from + i / per_second < to; ++i) times.push_back(from + i / per_second);
  return times;
}

std::vector<double> Randomly(double from, double to, double per_second, unsigned seed) {
  std::mt19937 random(seed);
  std::exponential_distribution gap(per_second);
  std::vector<double> times;
  while ((from += gap(random)) < to) times.push_back(from);
  return times;
}

std::vector<double> Join(std::vector<double> first, const std::vector<double>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string Simulation::Log() const {
  struct Call {
    double at;
    int id;  // 0: not logged
    int attempt;

    bool operator<(const Call& other) const { return at > other.at; }
  };
  std::priority_queue<Call> due;
  for (const double at : calls) due.push({at, static_cast<int>(due.size()) + 1, 1});
  for (const double at : unlogged_calls) due.push({at, 0, 1});
  Limiter provider = limiter;
  std::mt19937 random(1);
  bool changed = false;
  std::string log;
  while (!due.empty()) {
    const Call call = due.top();
    due.pop();
    if (call.at >= change_at && !std::exchange(changed, true)) SetLimit(provider, new_limit);
    const Admission answer = Admit(provider, At(call.at));
    if (call.id == 0) continue;
    const double told = logs_retry_after ? std::ceil(Seconds(answer.retry_after)) : 0;
    std::string more;
    if (logs_ids) more += Member("request_id", "req_" + std::to_string(call.id));
    if (logs_attempt) more += Member("attempt", call.attempt);
    if (limit > 0) {
      more += Member("limit", static_cast<double>(changed ? new_limit : limit)) +
              Member("remaining", static_cast<double>(answer.remaining));
    }
    if (told > 0) more += Member("retry_after", told);
    log += Attempt(call.at, answer.admitted ? 200 : 429, more, service);
    if (answer.admitted) continue;
    const double delay = backoff(call.attempt, told, std::uniform_real_distribution()(random));
    if (delay >= 0) due.push({call.at + delay, call.id, call.attempt + 1});
  }
  return log;
}

ReadRequest LogsTest::Logs(const std::vector<std::string>& texts) {
  ReadRequest request{.now = At(0)};
  for (const std::string& text : texts) {
    request.logs.push_back({dir_ / (std::to_string(++files_) + ".log")});
    WriteFile(request.logs.back().path, text);
  }
  return request;
}

Finished LogsTest::Run(const Arguments& arguments, std::string_view input) {
  return RunCommand(Concat({BuiltPath("throttlewatch")}, arguments), input, dir_.path());
}

std::vector<std::string_view> Ids(const Report& report) {
  std::vector<std::string_view> ids;
  ids.reserve(report.findings.size());
  for (const Finding& finding : report.findings) ids.push_back(finding.id);
  return ids;
}

const Finding& FindingOf(const Report& report, std::string_view id) {
  for (const Finding& finding : report.findings) {
    if (finding.id == id) return finding;
  }
  throw std::runtime_error("no " + std::string(id) + " in:\n" + ReportText(report));
}

double Figure(const Finding& finding, std::string_view name) {
  for (const auto& [known, value] : finding.figures) {
    if (known == name) return value;
  }
  throw std::runtime_error("no figure " + std::string(name));
}

}  // namespace throttlewatch::test
