// Simulated callers and the logs that they would write, and a fixture that reads those logs.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <random>

#include "offline/inference/limiter.h"
#include "offline/report/report.h"
#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::test {

// Times in tests are seconds after 2027-01-02T00:00:00Z.
Time At(double seconds);

// An attempt. `more` is further members, each after a comma.
std::string Attempt(double at, int status = 200, const std::string& more = "",
                    const std::string& service = "worker");
std::string Member(const std::string& key, double value);
std::string Member(const std::string& key, const std::string& value);

std::vector<double> Evenly(double from, double to, double per_second);
std::vector<double> Randomly(double from, double to, double per_second, unsigned seed);
std::vector<double> Join(std::vector<double> first, const std::vector<double>& second);

struct Simulation {
  std::string Log() const;

  std::vector<double> calls;
  Limiter limiter = FixedWindow(1000000, std::chrono::seconds(1));
  int64_t limit = 0;  // to log, with `remaining`; 0 for neither
  double change_at = 1e18;
  int64_t new_limit = 0;
  std::vector<double> unlogged_calls;  // someone else's, on the same limiter
  bool logs_retry_after = false;
  bool logs_ids = true;
  bool logs_attempt = true;
  // The delay after a refused attempt, or a negative one to give up. The default is well behaved.
  std::function<double(int attempt, double retry_after, double random)> backoff =
      [](int attempt, double retry_after, double random) {
        return attempt < 3 ? retry_after + (0.2 + random) * (1 << attempt) : -1;
      };
  std::string service = "worker";
};

class LogsTest : public testing::Test {
 protected:
  // Each text becomes a file.
  ReadRequest Logs(const std::vector<std::string>& texts);
  Report ReportOn(const std::string& text) { return MakeReport(Logs({text})); }
  Finished Run(const Arguments& arguments, std::string_view input = {});

  TempDir dir_;
  int files_ = 0;
};

std::vector<std::string_view> Ids(const Report& report);

// These throw if there is none.
const Finding& FindingOf(const Report& report, std::string_view id);
double Figure(const Finding& finding, std::string_view name);

}  // namespace throttlewatch::test
