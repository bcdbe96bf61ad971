#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>

#include <memory>
#include <stdexcept>

#include "common/descriptor.h"
#include "throttlewatch/events.h"

namespace throttlewatch::client {

Sink FileSink(std::string path) {
  return [path = std::move(path)](std::string_view lines) {
    // O_NONBLOCK makes a named pipe with no reader fail instead of blocking. The lines go out in a
    // single write, so that they are not interleaved with those of other processes.
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644));
    return file && write(file.get(), lines.data(), lines.size()) == std::ssize(lines);
  };
}

Sink UdpSink(const std::string& address, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw std::invalid_argument("cannot send events to \"" + address +
                                "\": it is not an IP address; give one such as 127.0.0.1");
  }
  const std::shared_ptr<addrinfo> target(found, freeaddrinfo);
  const auto sender =
      std::make_shared<Descriptor>(socket(target->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return [target, sender](std::string_view lines) {
    return sendto(sender->get(), lines.data(), lines.size(), 0, target->ai_addr,
                  target->ai_addrlen) >= 0;
  };
}

}  // namespace throttlewatch::client
