#include "bench/contender.h"

#include <stdexcept>

#include "support/http.h"
#include "support/loopback.h"
#include "support/wait.h"

namespace throttlewatch::bench {
namespace {

// Longer than any of the programs takes to publish what it has counted.
constexpr double kSettledSeconds = 5;

test::Arguments Prepare(const ProgramTraits& traits, const Site& site, const Workload& workload) {
  for (int i = 0; i < workload.files; ++i) test::WriteFile(site.Log(i), "");
  return traits.command(traits.executable, site, workload);
}

}  // namespace

Contender::Contender(Program program, const Workload& workload)
    : traits_(TraitsOf(program)),
      site_{.http_port = test::FreePort(),
            .udp_port = test::PortOf(test::Occupy(test::Transport::kUdp)),
            .otlp_port = test::FreePort()},
      process_(Prepare(traits_, site_, workload), site_.dir.path()),
      meter_(process_.pid()) {
  WaitUntilReady();
  meter_.WaitUntilQuiet(traits_.quiet);
}

void Contender::WaitUntilReady() {
  const bool ready = test::WaitFor([&] {
    if (!process_.Running()) throw std::runtime_error("exited at start:\n" + process_.err());
    try {
      return test::HttpGet(site_.http_port, traits_.ready_path).status < 500;
    } catch (const std::exception&) {
      return false;
    }
  });
  if (!ready) throw std::runtime_error("never became ready:\n" + process_.err());
}

std::string Contender::Scrape() const { return test::HttpGet(site_.http_port, "/metrics").body; }

double Contender::CpuUntilCounted(const Counts& truth, double start) const {
  double used = 0;
  std::string last;
  for (Clock::time_point changed;;) {
    meter_.WaitUntilQuiet(traits_.quiet);
    used += meter_.CpuSeconds() - start;
    const std::string page = Scrape();
    start = meter_.CpuSeconds();

    const Counts counts = traits_.count(page);
    if (counts.Agrees(truth)) return used;
    if (counts.ToString() != last) changed = Clock::now();
    last = counts.ToString();
    if (SecondsSince(changed) > kSettledSeconds) {
      throw std::runtime_error("counted " + last + "; the log has " + truth.ToString());
    }
  }
}

}  // namespace throttlewatch::bench
