// What the benchmark runs, and what each result should be.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/trials.h"

namespace throttlewatch::bench {

enum class Column { kAgent, kFluentBit, kMtail, kBaseline };

// The agent's figure against `value`, or against `value` times the figure in the column `of`.
struct Target {
  enum class Bound { kAtLeast, kAtMost };

  Figure figure;
  Bound bound;
  double value;
  std::optional<Column> of;
};

// What the agent is set against besides the peers: a floor, or itself on other work.
struct Baseline {
  std::string name;
  Trial trial = nullptr;
  Workload workload;
  Program program = Program::kAgent;
};

struct Row {
  std::string name;
  std::string work;
  Trial trial;
  Workload workload;
  std::vector<Program> peers;
  std::optional<Baseline> baseline;
  std::vector<Target> targets;  // the table shows the figures that have one
  int runs = 3;
};

std::vector<Row> Rows();

}  // namespace throttlewatch::bench
