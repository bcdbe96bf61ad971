#include "bench/runner.h"

#include <exception>
#include <iostream>

#include "bench/median.h"

namespace throttlewatch::bench {
namespace {

struct Entrant {
  Column column;
  std::string_view name;
  Trial trial;
  Program program;
  const Workload* workload;
};

std::vector<Entrant> Entrants(const Row& row) {
  std::vector<Entrant> entrants = {
      {Column::kAgent, NameOf(Program::kAgent), row.trial, Program::kAgent, &row.workload}};
  for (const Program peer : row.peers) {
    if (!IsInstalled(peer)) continue;
    const Column column = peer == Program::kMtail ? Column::kMtail : Column::kFluentBit;
    entrants.push_back({column, NameOf(peer), row.trial, peer, &row.workload});
  }
  if (const auto& baseline = row.baseline) {
    entrants.push_back({Column::kBaseline, baseline->name, baseline->trial, baseline->program,
                        &baseline->workload});
  }
  return entrants;
}

}  // namespace

Results RunRow(Setup& setup, const Row& row) {
  const std::vector<Entrant> entrants = Entrants(row);
  Results results;
  std::map<Column, std::map<Figure, std::vector<double>>> values;
  for (int run = 0; run < (setup.quick() ? 1 : row.runs); ++run) {
    for (const Entrant& entrant : entrants) {
      if (results[entrant.column].failed) continue;
      try {
        for (auto [figure, value] : entrant.trial(setup, entrant.program, *entrant.workload)) {
          values[entrant.column][figure].push_back(value);
        }
      } catch (const std::exception& error) {
        std::cerr << row.name << ": " << entrant.name << ": " << error.what() << '\n';
        results[entrant.column].failed = true;
        values.erase(entrant.column);
      }
    }
  }
  for (const auto& [column, figures] : values) {
    for (const auto& [figure, runs] : figures) results[column].medians[figure] = Median(runs);
  }
  return results;
}

}  // namespace throttlewatch::bench
