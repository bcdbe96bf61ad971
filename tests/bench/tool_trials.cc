// The tools that a user might reach for in place of the agent: ripgrep and journalctl.
#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

#include "bench/contender.h"
#include "bench/trials.h"
#include "config/formats.h"

namespace throttlewatch::bench {
namespace {

// Runs `command`, which must succeed, and returns its user and system time with what it printed.
std::pair<double, std::string> TimeTool(const test::Arguments& command) {
  const double start = CpuSecondsOfEndedChildren();
  const test::Finished run = test::RunCommand(command);
  if (run.status != 0) throw std::runtime_error(command.front() + " failed: " + run.err);
  return {CpuSecondsOfEndedChildren() - start, run.out};
}

// One pattern a line, with every byte written as its number so that none needs quoting.
std::string AgentsWordsAsPatterns() {
  std::string patterns;
  for (const Word& word : ReadFormats(std::nullopt)->words().words()) {
    patterns += word.letter_case == Word::Case::kAny ? "(?i-u:" : "(?-u:";
    for (const unsigned char byte : word.text) patterns += fmt::format("\\x{:02x}", byte);
    patterns += ")\n";
  }
  return patterns;
}

// Each entry has the fields that journald gives to a service's output.
void WriteJournal(const Corpus& corpus, const test::TempDir& dir, const std::string& file) {
  std::string entries;
  int64_t microseconds = 1'798'848'000'000'000;  // 2027-01-02T00:00:00Z
  for (const std::string_view line : SplitLines(corpus.text)) {
    microseconds += 200;
    entries += fmt::format(
        "__REALTIME_TIMESTAMP={0}\n__MONOTONIC_TIMESTAMP={0}\n_BOOT_ID={1:032}\n_TRANSPORT=stdout\n"
        "_STREAM_ID={2:032}\nPRIORITY=6\nSYSLOG_FACILITY=3\nSYSLOG_IDENTIFIER=app-{2}\n_PID=80{2}\n"
        "_UID=998\n_GID=998\n_COMM=app-{2}\n_EXE=/usr/bin/app-{2}\n_CMDLINE=/usr/bin/app-{2} "
        "serve\n"
        "_CAP_EFFECTIVE=0\n_SYSTEMD_CGROUP=/system.slice/app-{2}.service\n"
        "_SYSTEMD_UNIT=app-{2}.service\n_SYSTEMD_SLICE=system.slice\n"
        "_SYSTEMD_INVOCATION_ID={2:032}\n_MACHINE_ID={1:032}\n_HOSTNAME=node-1\nMESSAGE={3}\n",
        microseconds, 1, microseconds / 200 % 7, line);
  }
  test::WriteFile(dir / "entries", entries);
  TimeTool({"/lib/systemd/systemd-journal-remote", "--output", dir / file, dir / "entries"});
}

}  // namespace

Readings Ripgrep(Setup& setup, Program /*program*/, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  const test::TempDir dir;
  test::WriteFile(dir / "api.log", corpus.text);
  test::WriteFile(dir / "words", AgentsWordsAsPatterns());
  const auto [seconds, count] =
      TimeTool({"rg", "--count", "--threads=1", "--file", dir / "words", dir / "api.log"});
  if (std::stoll(count) < corpus.truth.refusals) throw std::runtime_error("found only " + count);
  return Throughput(corpus, seconds);
}

Readings ReadJournal(Setup& setup, Program program, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  const Contender contender(program, workload);
  const Site& site = contender.site();
  WriteJournal(corpus, site.dir, "system.journal");
  const double start = contender.meter().CpuSeconds();
  std::filesystem::rename(site.dir / "system.journal", site.Journal() + "/system.journal");
  return Throughput(corpus, contender.CpuUntilCounted(corpus.truth, start));
}

Readings Journalctl(Setup& setup, Program /*program*/, const Workload& workload) {
  const Corpus& corpus = setup.Log(workload);
  const test::TempDir dir;
  WriteJournal(corpus, dir, "system.journal");
  const test::Arguments command = {"sh", "-c", R"(exec journalctl --file "$0" -o json >/dev/null)",
                                   dir / "system.journal"};
  return Throughput(corpus, TimeTool(command).first);
}

}  // namespace throttlewatch::bench
