// Binds the agent's sockets. A failure is a UserError that names the flag to change.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/udp.hpp>

#include "http/address.h"

namespace throttlewatch {

boost::asio::ip::tcp::acceptor ListenTcp(boost::asio::io_context& loop, const Address& address);
boost::asio::ip::tcp::acceptor ListenOtlp(boost::asio::io_context& loop, const Address& address);
boost::asio::ip::udp::socket ListenUdp(boost::asio::io_context& loop, const Address& address);

// Returns the address that `socket` is bound to. If port 0 was requested, it has the real port.
template <typename Socket>
Address BoundAddress(const Socket& socket) {
  const auto endpoint = socket.local_endpoint();
  return {endpoint.address().to_string(), endpoint.port()};
}

}  // namespace throttlewatch
