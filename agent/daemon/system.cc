#include "daemon/system.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstdlib>

#include "common/descriptor.h"
#include "common/number.h"

namespace throttlewatch {

// The protocol is one datagram, and systemd's documentation invites programs to send it themselves
// rather than depend on its library.
void NotifySystemd(std::string_view state) {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view path = variable != nullptr ? variable : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  const Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(sender.get(), state.data(), state.size(), MSG_NOSIGNAL,
         reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

std::optional<Duration> WatchdogTimeout() {
  const char* variable = std::getenv("WATCHDOG_USEC");
  const double micros = ParseAmount(variable != nullptr ? variable : "");
  return micros > 0 ? std::optional(FromSeconds(micros / 1e6)) : std::nullopt;
}

DescriptorBudget ClaimDescriptors() {
  constexpr rlim_t kEnough = 65536;
  constexpr size_t kMostConnections = 128;
  // The loops, sockets, the state file, receivers, and files that are open for a moment.
  constexpr size_t kOwnUse = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kEnough));
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  const size_t spare = std::max<size_t>(std::min(limit.rlim_cur, kEnough), kOwnUse + 4) - kOwnUse;
  const size_t connections = std::min(spare / 2, kMostConnections);
  return {spare - connections, connections};
}

}  // namespace throttlewatch
