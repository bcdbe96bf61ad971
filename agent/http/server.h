// The HTTP server: GET and HEAD, or else POST, with optional TLS and authentication. It bounds
// connections, sizes and the time that a client may keep it waiting. It belongs to its acceptor's
// loop.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>

#include "http/exchange.h"
#include "http/options.h"

namespace throttlewatch {

class TlsContext;

// What guards the server. Making one reads the certificate, and may throw UserError.
struct WebGuard {
  explicit WebGuard(const WebAccess& options);

  std::shared_ptr<TlsContext> tls;
  std::string basic;  // in Base64
  std::string bearer;
};

class WebServer {
 public:
  WebServer(boost::asio::ip::tcp::acceptor acceptor, WebGuard guard, size_t max_connections,
            WebService service);

  void Start();

  // For connections and requests from now on.
  void SetGuard(WebGuard guard);

 private:
  class Sessions;

  std::shared_ptr<Sessions> sessions_;
};

}  // namespace throttlewatch
