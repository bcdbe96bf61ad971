// Runs `check` as a user does, in a scratch folder.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::test {

class Check : public testing::Test {
 protected:
  void Log(const std::vector<std::string>& lines, const std::string& name = "a.log") {
    for (const std::string& line : lines) AppendFile(dir_ / name, line + "\n");
  }

  Finished Run(const Arguments& arguments, std::string_view input = {}) {
    return RunCommand(Concat({BuiltPath("throttlewatch"), "check"}, arguments), input, dir_.path());
  }

  nlohmann::json Report(const Arguments& arguments = {"a.log"}) {
    return nlohmann::json::parse(Run(Concat({"--json"}, arguments)).out);
  }

  // Pastes the config that the text ends in, and checks again.
  nlohmann::json ReportAfterPasting() {
    const std::string text = Run({"a.log"}).out;
    WriteFile(dir_ / "pasted.yml", text.substr(text.find("\n# ")));
    return Report({"--config.file", "pasted.yml", "a.log"});
  }

  static std::vector<std::string> Findings(const nlohmann::json& report) {
    std::vector<std::string> ids;
    for (const nlohmann::json& finding : report.at("findings")) ids.push_back(finding.at("id"));
    return ids;
  }

  // The first finding with this id. It throws if there is none.
  static nlohmann::json CheckFinding(const nlohmann::json& report, const std::string& id) {
    for (const nlohmann::json& finding : report.at("findings")) {
      if (finding.at("id") == id) return finding;
    }
    throw std::runtime_error("no finding " + id + " in " + report.dump());
  }

  static int64_t Total(const nlohmann::json& report, const char* counter) {
    int64_t total = 0;
    for (const nlohmann::json& caller : report.at("callers"))
      total += caller.at(counter).get<int64_t>();
    return total;
  }

  TempDir dir_;
};

}  // namespace throttlewatch::test
