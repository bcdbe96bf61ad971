// The HTTP server, with optional TLS and authentication. One server accepts either GET and HEAD, or
// POST (see WebService). It limits the number of connections, the size of a request and how long a
// client may keep it waiting. Use it only on the thread that runs its acceptor's event loop.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>

#include "http/exchange.h"
#include "http/guard.h"

namespace throttlewatch {

class WebServer {
 public:
  WebServer(boost::asio::ip::tcp::acceptor acceptor, WebGuard guard, size_t max_connections,
            WebService service);

  void Start();

  // The new TLS settings apply to later connections, and the new credentials to later requests.
  void SetGuard(WebGuard guard);

 private:
  class Sessions;

  std::shared_ptr<Sessions> sessions_;
};

}  // namespace throttlewatch
