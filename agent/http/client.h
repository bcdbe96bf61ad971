// Sends one HTTP request on a connection of its own, by way of a proxy if the environment names
// one. It verifies certificates and host names, and never follows a redirect or repeats a request.
#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/time.h"
#include "http/url.h"

namespace throttlewatch {

class TlsContext;

using HeaderList = std::vector<std::pair<std::string, std::string>>;

struct HttpCall {
  std::string method = "GET";
  Url url;
  HeaderList headers;
  std::string body;
  Duration timeout = std::chrono::seconds(10);
  // Reads no body but the start of an error's. Otherwise a body of more than 64 KiB is an error.
  bool head_only = false;
  std::shared_ptr<TlsContext> tls;  // null: trust the system's authorities
};

struct HttpReply {
  // Empty if there is none of that name, in any case.
  std::string_view Header(std::string_view name) const;

  std::string error;  // why there is no status; it holds nothing of the request
  int status = 0;
  HeaderList headers;
  std::string body;
};

// Calls back on `executor`.
void StartCall(const boost::asio::any_io_executor& executor, HttpCall call,
               std::function<void(HttpReply)> done);

// Waits for the reply.
HttpReply Call(HttpCall call);

}  // namespace throttlewatch
