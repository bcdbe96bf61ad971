#include <fmt/format.h>

#include <random>
#include <stdexcept>
#include <thread>

#include "bench/contender.h"
#include "bench/load/bare_parse.h"
#include "bench/load/traffic.h"
#include "bench/median.h"
#include "bench/trials.h"
#include "support/files.h"

namespace throttlewatch::bench {
namespace {

constexpr double kMebibyte = 1 << 20;

// Called just after a write. The only measurement that polls, so it reads no CPU time.
double MillisecondsUntilVisible(const Contender& contender, int64_t requests) {
  for (const auto start = Clock::now();;) {
    const std::string page = contender.Scrape();
    const double seconds = SecondsSince(start);
    const int64_t shown = contender.traits().count(page).requests;
    if (shown == requests) return seconds * 1e3;
    if (seconds > 10) {
      throw std::runtime_error(fmt::format("counted {} of {} requests", shown, requests));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// The median over several probes, each of which is `burst` paced lines. The pause before each
// varies, or the probes would keep step with a program's timer.
double Probe(const Setup& setup, const Contender& contender, int probes, int burst,
             int per_second) {
  const Corpus corpus = GenerateRequests(probes * burst, setup.seed());
  const auto lines = SplitLines(corpus.text);
  std::mt19937_64 random(setup.seed());
  int64_t requests = contender.traits().count(contender.Scrape()).requests;
  std::vector<double> waits;
  for (int i = 0; i < probes; ++i) {
    std::this_thread::sleep_for(contender.traits().period * (random() % 1000) / 1000);
    WriteOneByOne(contender.site().Log(0), Lines(lines).subspan(i * burst, burst), per_second);
    waits.push_back(MillisecondsUntilVisible(contender, requests += burst));
  }
  return Median(waits);
}

}  // namespace

Readings Throughput(const Corpus& corpus, double cpu_seconds) {
  const auto bytes = static_cast<double>(corpus.text.size());
  return {{Figure::kLineRate, static_cast<double>(corpus.lines) / cpu_seconds},
          {Figure::kByteRate, bytes / kMebibyte / cpu_seconds},
          {Figure::kByteCost, cpu_seconds * 1e9 / bytes}};
}

Readings Tail(Setup& setup, Program program, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  const auto parts = SplitEvenly(corpus.text, workload.files);
  const Contender contender(program, workload);
  const double start = contender.meter().CpuSeconds();
  for (int i = 0; i < workload.files; ++i) test::AppendFile(contender.site().Log(i), parts[i]);
  return Throughput(corpus, contender.CpuUntilCounted(corpus.truth, start));
}

Readings ParseOnly(Setup& setup, Program, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  return Throughput(corpus, BareParse(corpus));
}

Readings Idle(Setup& setup, Program program, const Workload& workload) {
  const Contender contender(program, workload);
  const Meter& meter = contender.meter();
  const auto start = Clock::now();
  const double before = meter.CpuSeconds();
  // Many files are looked at seldom, and the span must hold several looks.
  const int milliseconds = workload.files > 1 ? 60'000 : 5000;
  std::this_thread::sleep_for(std::chrono::milliseconds(setup.Scaled(milliseconds)));
  return {{Figure::kCpuShare, 100 * (meter.CpuSeconds() - before) / SecondsSince(start)},
          {Figure::kMemory, meter.ResidentMebibytes()}};
}

Readings Latency(Setup& setup, Program program, const Workload& workload) {
  const Contender contender(program, workload);
  return {{Figure::kLatency, Probe(setup, contender, setup.quick() ? 3 : 11, 1, 1)}};
}

Readings Trickle(Setup& setup, Program program, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  const Contender contender(program, workload);
  const auto start = Clock::now();
  const double before = contender.meter().CpuSeconds();
  WriteOneByOne(contender.site().Log(0), SplitLines(corpus.text), workload.per_second);
  const double share = 100 * (contender.meter().CpuSeconds() - before) / SecondsSince(start);
  contender.Expect(corpus.truth);
  return {
      {Figure::kCpuShare, share},
      {Figure::kLatency, Probe(setup, contender, setup.quick() ? 1 : 5, 100, workload.per_second)}};
}

Readings Scrapes(Setup& setup, Program program, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  const Contender contender(program, workload);
  test::AppendFile(contender.site().Log(0), corpus.text);
  contender.Expect(corpus.truth);

  const auto start = Clock::now();
  const std::string page = contender.Scrape();
  const double seconds = SecondsSince(start);

  // Totals stay exact when callers are folded together, so they do not show that all are held.
  const double held = Total(page, "throttlewatch_ratio_known");
  if (held != workload.callers) {
    throw std::runtime_error(fmt::format("holds {} of {} callers", held, workload.callers));
  }
  Readings readings = {{Figure::kPeakMemory, contender.meter().PeakMebibytes()},
                       {Figure::kScrapeTime, seconds * 1e3},
                       {Figure::kScrapeSize, static_cast<double>(page.size()) / kMebibyte}};
  const double stall = Total(page, "throttlewatch_snapshot_duration_seconds");
  if (stall <= 0) throw std::runtime_error("throttlewatch_snapshot_duration_seconds is absent");
  readings[Figure::kStall] = stall * 1e3;
  return readings;
}

}  // namespace throttlewatch::bench
