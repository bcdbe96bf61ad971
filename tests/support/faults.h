// Runs the agent with tests/faults preloaded, and turns its faults on and off.
#pragma once

#include <filesystem>
#include <string>

#include "support/agent.h"

namespace throttlewatch::test {

inline Arguments ProgramWithFaults() {
  return Program({"env", "LD_PRELOAD=" FAULTS_LIBRARY, "no_proxy=.test"});
}

// The fault lasts as long as this object. `dir` is the agent's.
class Fault {
 public:
  Fault(const TempDir& dir, const std::string& name) : path_(dir / ("fault-" + name)) {
    WriteFile(path_, "");
  }
  ~Fault() {
    std::error_code already_gone;
    std::filesystem::remove(path_, already_gone);
  }
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;

 private:
  std::string path_;
};

}  // namespace throttlewatch::test
