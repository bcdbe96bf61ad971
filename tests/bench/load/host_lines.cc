#include "bench/load/host_lines.h"

#include <fmt/format.h>

#include <array>
#include <string_view>

namespace throttlewatch::bench {
namespace {

struct LineKind {
  int in_thousand;
  std::string_view text;
};

// The shares follow public system logs: a fifth of the lines have pairs, a tenth are indented, and
// about one in a hundred has a word or a number that a refusal might have too.
constexpr auto kLineKinds = std::to_array<LineKind>({
    {100,
     "{day} node-{small} sshd[{number}]: Accepted publickey for deploy from 10.2.{small}.14 port "
     "{number} ssh2"},
    {90,
     "{day} node-{small} systemd[1]: Started session-{number}.scope - Session {number} of User "
     "deploy."},
    {60, "{day} node-{small} kernel: [{number}.{number}] eth0: renamed from veth{hex}"},
    {130,
     "{iso} INFO [pool-{small}-thread-2] com.example.store.SegmentWriter: Rolled segment {hex} "
     "after {number} records"},
    {90,
     "[{iso}] INFO Partition [orders,{small}] on broker 2: expanding its replica set to 2,1,0 "
     "(cluster.Partition)"},
    {80,
     "{iso} UTC [{number}] LOG:  checkpoint complete: wrote {number} buffers ({small}.1%); 0 files "
     "added"},
    {70, "{iso}Z DEBUG scheduler: job {hex} moved from queued to running on worker-{small}"},
    {60,
     "I0102 {clock}     {number} reconciler.go:224] volume data-{hex} is attached to node-{small}"},
    {15, "{iso} WARN template 'invoice' has no value for {{customer_name}} in batch {number}"},
    {80,
     "{day} node-{small} sshd[{number}]: pam_unix(sshd:auth): authentication failure; logname= "
     "uid=0 euid=0 tty=ssh rhost=10.2.{small}.14"},
    {70,
     R"(ts={iso}Z level=info caller=compact.go:519 msg="wrote a block" ulid={hex} series={number})"},
    {50, "{iso} INFO cache refreshed for tenant {small}, entries={number} evicted={small}"},
    {70, "\tat com.example.store.SegmentWriter.append(SegmentWriter.java:{number})"},
    {30, "    - replica {small} is {number} offsets behind its leader"},
    {3, "{iso} WARN container web-{small} is close to its memory limit of {number} MiB"},
    {2, "{iso} INFO disk quota for project {small} is {number} blocks"},
});

std::string_view Choose(const Record& record) {
  if (record.kind == Record::Kind::kRefusal) {
    return "{iso} ERROR job {hex} failed: AxiosError: Request failed with status code 429";
  }
  auto left = static_cast<int>(record.id % 1000);
  for (const LineKind& kind : kLineKinds) {
    left -= kind.in_thousand;
    if (left < 0) return kind.text;
  }
  return kLineKinds.front().text;
}

}  // namespace

std::string HostLine(const Record& record, const std::string& timestamp) {
  const std::string clock = timestamp.substr(timestamp.find('T') + 1);
  return fmt::format(fmt::runtime(Choose(record)), fmt::arg("iso", timestamp),
                     fmt::arg("clock", clock), fmt::arg("day", "Jan  2 " + clock.substr(0, 8)),
                     fmt::arg("small", record.api), fmt::arg("number", record.amount * 7),
                     fmt::arg("hex", fmt::format("{:x}", record.id)));
}

}  // namespace throttlewatch::bench
