// The commands that read logs at rest, each beside the nearest jq pipeline.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "bench/load/meter.h"
#include "bench/trials.h"
#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::bench {
namespace {

using nlohmann::json;

// One command and its jq, both given the log's path last, and what each must find.
struct Job {
  test::Arguments ours;
  int64_t (*count)(const json& output);
  test::Arguments jq;  // prints one line for each thing that it finds
  int64_t expected;
};

int64_t Occurrences(std::string_view text, std::string_view part) {
  int64_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

int64_t CallersRequests(const json& output) {
  int64_t sum = 0;
  for (const json& caller : output.at("callers")) sum += caller.at("requests").get<int64_t>();
  return sum;
}

// jq only picks out the fields. It is spared the sort and count that would follow.
test::Arguments JqFields(const std::string& fields) {
  return {"jq", "-r", "select(.status) | \"" + fields + "\""};
}

Job JobOf(const std::string& command, const Corpus& corpus) {
  const std::string_view text = corpus.text;
  const int64_t requests = corpus.truth.requests;
  if (command == "trace") {
    const size_t start = text.find("req_", text.size() / 2);
    const std::string id(text.substr(start, text.find('"', start) - start));
    return {{"trace", "--json", id},
            [](const json& output) { return std::ssize(output.at("attempts")); },
            {"jq", "-c", "select(.request_id == \"" + id + "\")"},
            Occurrences(text, id)};
  }
  if (command == "compare") {
    const size_t start = text.find("2027-", text.size() / 2);
    const std::string moment(text.substr(start, text.find('"', start) - start));
    return {{"compare", "--json", "--split-at", moment},
            [](const json& output) {
              // Its totals leave out callers of unknown ratio.
              int64_t sum = 0;
              for (const json& caller : output.at("callers")) {
                for (const json& side : caller.at("requests")) sum += side.get<int64_t>();
              }
              return sum;
            },
            JqFields("\\(.ts < \"" + moment + "\") \\(.service) \\(.api) \\(.status)"),
            requests};
  }
  return {{command, "--json"},
          CallersRequests,
          JqFields(R"(\(.service) \(.api) \(.status))"),
          requests};
}

Readings TimeCommand(Setup& setup, const Workload& workload, bool with_jq) {
  const Corpus& corpus = setup.Log(workload);
  const Job job = JobOf(workload.command, corpus);
  const test::TempDir dir;
  test::WriteFile(dir / "api.log", corpus.text);
  const test::Arguments program =
      with_jq ? job.jq : test::Concat({TraitsOf(Program::kAgent).executable}, job.ours);

  const auto start = Clock::now();
  const test::Finished run = test::RunCommand(test::Concat(program, {dir / "api.log"}));
  const double seconds = SecondsSince(start);
  if (run.out.empty()) throw std::runtime_error(run.err);
  const int64_t found =
      with_jq ? std::ranges::count(run.out, '\n') : job.count(json::parse(run.out));
  if (found != job.expected)
    throw std::runtime_error(fmt::format("found {} of {}", found, job.expected));
  return {{Figure::kWallRate, static_cast<double>(corpus.lines) / seconds},
          {Figure::kWallTime, seconds * 1e3}};
}

}  // namespace

Readings Command(Setup& setup, Program /*program*/, const Workload& workload) {
  return TimeCommand(setup, workload, false);
}
Readings Jq(Setup& setup, Program /*program*/, const Workload& workload) {
  return TimeCommand(setup, workload, true);
}

}  // namespace throttlewatch::bench
