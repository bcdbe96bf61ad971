#include "status/problems.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <numeric>

#include "common/text.h"

namespace throttlewatch {
namespace {

// A few lines that hold no call are only a program starting up.
constexpr uint64_t kFewestLinesToJudge = 100;
constexpr double kLeastUnreadableShare = 0.01;

std::string QuotedForShell(const std::string& text) {
  return "'" + boost::replace_all_copy(text, "'", R"('\'')") + "'";
}

// Empty for an input that cannot be read again, such as UDP.
std::string ArgumentFor(const std::string& input) {
  if (input.starts_with('/')) return " " + QuotedForShell(input);
  return input.starts_with("journal") ? " --journal" : "";
}

std::string ConfigArgument(const View& view) {
  return view.config_path.empty() ? "" : " --config.file " + QuotedForShell(view.config_path);
}

std::string CheckCommand(const View& view, const std::string& input) {
  const std::string argument = ArgumentFor(input);
  return argument.empty() ? "" : "throttlewatch check" + ConfigArgument(view) + argument;
}

// Empty if there is nothing to say.
std::string DescribeUnreadLines(const CauseCounts& counts) {
  uint64_t lines = 0;
  uint64_t unreadable = 0;
  size_t usual = 0;
  size_t usual_unreadable = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const Result result = kCauses[i].result;
    if (result == Result::kRemark || counts[i] == 0) continue;
    lines += counts[i];
    if (counts[i] > counts[usual]) usual = i;
    if (result != Result::kMalformed && result != Result::kOversized) continue;
    if (unreadable == 0 || counts[i] > counts[usual_unreadable]) usual_unreadable = i;
    unreadable += counts[i];
  }
  if (static_cast<double>(unreadable) > kLeastUnreadableShare * static_cast<double>(lines)) {
    return fmt::format("{} of {} lines could not be read. The usual reason: {}.",
                       FormatCount(unreadable), FormatCount(lines),
                       kCauses[usual_unreadable].explanation);
  }
  if (lines < kFewestLinesToJudge || counts[static_cast<size_t>(Cause::kCounted)] > 0) return "";
  return fmt::format("None of its {} lines has counted. The usual reason: {}.", FormatCount(lines),
                     kCauses[usual].explanation);
}

}  // namespace

std::vector<AgentProblem> ProblemsOf(const View& view) {
  std::vector<AgentProblem> problems;
  if (view.state_healthy == false) {
    problems.push_back({true, "State", "It is not being saved. See the agent's log."});
  }
  if (!view.reload_succeeded) {
    problems.push_back({true, "Config", "The last reload failed, so the old config is in use.",
                        "throttlewatch check" + ConfigArgument(view)});
  }
  for (const ReceiverStatus& receiver : view.alerts->receivers) {
    if (receiver.last_error.empty()) continue;
    problems.push_back({true, "Receiver " + receiver.name, receiver.last_error,
                        "throttlewatch notify-test" + ConfigArgument(view)});
  }
  for (const InputStatus& input : view.inputs) {
    if (input.problems.empty()) continue;
    const bool is_error = input.errors > 0;
    problems.push_back({is_error, input.input, input.problems.front(),
                        is_error ? CheckCommand(view, input.input) : ""});
  }
  for (const auto& [input, counts] : view.lines_by_input) {
    std::string message = DescribeUnreadLines(counts);
    if (!message.empty())
      problems.push_back({false, input, std::move(message), CheckCommand(view, input)});
  }
  std::stable_partition(problems.begin(), problems.end(),
                        [](const AgentProblem& problem) { return problem.is_error; });
  return problems;
}

std::string LogArguments(const View& view) {
  std::string logs;
  for (const InputStatus& input : view.inputs) {
    const std::string argument = input.files > 0 ? ArgumentFor(input.input) : "";
    if (!logs.ends_with(argument)) logs += argument;
  }
  // With no log named, a command reads the config's inputs.
  constexpr size_t kLongestList = 200;
  if (logs.size() > kLongestList && !view.config_path.empty())
    return ConfigArgument(view).substr(1);
  return logs.empty() ? "" : (ConfigArgument(view) + logs).substr(1);
}

}  // namespace throttlewatch
