#include "http/listen.h"

#include <fmt/format.h>

#include <boost/asio/ip/v6_only.hpp>

#include "common/notice.h"

namespace throttlewatch {
namespace {

namespace ip = boost::asio::ip;

template <typename Socket>
Socket Bind(boost::asio::io_context& loop, const Address& address, std::string_view what,
            std::string_view flag) {
  using Protocol = typename Socket::protocol_type;
  try {
    Socket socket(loop);
    typename Protocol::endpoint endpoint(Protocol::v6(), address.port);
    boost::system::error_code error;
    if (address.host.empty()) {
      socket.open(Protocol::v6(), error);
      if (error) endpoint = {Protocol::v4(), address.port};
    } else {
      // A name such as localhost may have both IPv4 and IPv6 addresses. Prefer IPv4, which is what
      // most clients try.
      for (const auto& found : typename Protocol::resolver(loop).resolve(address.host, "0", {})) {
        if (endpoint.address().is_v6()) endpoint.address(found.endpoint().address());
      }
    }
    if (!socket.is_open()) socket.open(endpoint.protocol());
    if (endpoint.address().is_v6()) socket.set_option(ip::v6_only(false));
    // SO_REUSEADDR is for TCP only. On UDP it would let two agents bind the same port, and each
    // would miss events that the other received.
    if constexpr (std::is_same_v<Protocol, ip::tcp>)
      socket.set_option(typename Socket::reuse_address(true));
    socket.bind(endpoint);
    if constexpr (std::is_same_v<Protocol, ip::tcp>) socket.listen();
    return socket;
  } catch (const boost::system::system_error& error) {
    throw UserError(fmt::format("cannot listen for {} on {}: {}; choose another address with {}",
                                what, FormatAddress(address), error.code().message(), flag));
  }
}

}  // namespace

ip::tcp::acceptor ListenTcp(boost::asio::io_context& loop, const Address& address) {
  return Bind<ip::tcp::acceptor>(loop, address, "HTTP", "--web.listen-address");
}

ip::tcp::acceptor ListenOtlp(boost::asio::io_context& loop, const Address& address) {
  return Bind<ip::tcp::acceptor>(loop, address, "OTLP", "--otlp.listen-address");
}

ip::udp::socket ListenUdp(boost::asio::io_context& loop, const Address& address) {
  return Bind<ip::udp::socket>(loop, address, "UDP",
                               "--udp.listen-address, which may also be \"off\"");
}

}  // namespace throttlewatch
