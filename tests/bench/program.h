// The programs that are measured: how each is started, and where its totals are. One thread.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "bench/workload.h"
#include "support/files.h"
#include "support/process.h"

namespace throttlewatch::bench {

// scripts/bench makes kAgent the packages' build. kPlainAgent has no profile-guided optimisation.
enum class Program { kAgent, kPlainAgent, kFluentBit, kMtail };

// Where one start of a program reads and listens. The ports are on 127.0.0.1.
struct Site {
  test::TempDir dir;
  int http_port = 0;
  int udp_port = 0;
  int otlp_port = 0;

  std::string Log(int index) const { return dir / ("logs/" + std::to_string(index) + ".log"); }
  std::string Journal() const { return dir / "journal"; }
  std::string Logs(int files) const { return files == 1 ? Log(0) : dir / "logs/*.log"; }
};

struct ProgramTraits {
  std::string_view name;
  std::string executable;
  // Writes whatever config the command needs into the site's folder.
  test::Arguments (*command)(const std::string& executable, const Site&, const Workload&);
  // Answers with a status below 500 once the program follows its files.
  std::string_view ready_path;
  // That of the timer on which it reads or publishes, if it has one.
  std::chrono::milliseconds period;
  // A pause this long means that it has no lines left to read.
  std::chrono::milliseconds quiet;
  Counts (*count)(std::string_view page);
};

const ProgramTraits& TraitsOf(Program program);

inline std::string_view NameOf(Program program) { return TraitsOf(program).name; }
bool IsInstalled(Program program);
std::string VersionOf(Program program);

// The sum of one metric's series on a page of metrics; 0 if it has none.
double Total(std::string_view page, std::string_view name);

}  // namespace throttlewatch::bench
