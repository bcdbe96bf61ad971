// One trial: start a program, give it a workload, check its counts and measure it. A trial throws
// if the counts are not exact. One thread.
#pragma once

#include "bench/figures.h"
#include "bench/program.h"
#include "bench/workload.h"

namespace throttlewatch::bench {

using Trial = Readings (*)(Setup&, Program, const Workload&);

// The rates at which `corpus` was read, if that took `cpu_seconds`.
Readings Throughput(const Corpus& corpus, double cpu_seconds);

// The whole log is appended at once to files that were empty.
Readings Tail(Setup& setup, Program program, const Workload& workload);

// Nothing is written.
Readings Idle(Setup& setup, Program program, const Workload& workload);

// From the append of one line to a quiet file, until a scrape shows it.
Readings Latency(Setup& setup, Program program, const Workload& workload);

// Lines are written one by one, at `per_second`.
Readings Trickle(Setup& setup, Program program, const Workload& workload);

// Datagrams come at higher and higher rates, until some are lost or the sender can go no faster.
Readings UdpLimit(Setup& setup, Program program, const Workload& workload);

// Datagrams come at `per_second`.
Readings UdpCost(Setup& setup, Program program, const Workload& workload);

// `lines` spans are posted, in exports of the encoding `otlp`. Each span counts as a line.
Readings Exports(Setup& setup, Program program, const Workload& workload);

// The interpreter `command` makes `lines` calls, with the hook and without.
Readings HookCost(Setup& setup, Program program, const Workload& workload);

// The agent holds `callers`, and is scraped.
Readings Scrapes(Setup& setup, Program program, const Workload& workload);

// `command` reads the log from start to end; and jq does as near the same as it can.
Readings Command(Setup& setup, Program program, const Workload& workload);
Readings Jq(Setup& setup, Program program, const Workload& workload);

// A journal file appears, with the log's lines as its messages; and journalctl prints it as JSON.
Readings ReadJournal(Setup& setup, Program program, const Workload& workload);
Readings Journalctl(Setup& setup, Program, const Workload& workload);

// ripgrep counts the lines that have any of the words which the agent searches for.
Readings Ripgrep(Setup& setup, Program, const Workload& workload);

// The floors, which start no program.
Readings ParseOnly(Setup& setup, Program, const Workload& workload);
Readings ReceiveOnly(Setup& setup, Program, const Workload& workload);

}  // namespace throttlewatch::bench
