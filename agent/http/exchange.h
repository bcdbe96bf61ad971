// A request and its response, as the routes see them. They know nothing of sockets.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace throttlewatch {

struct WebRequest {
  std::string path;            // without the query
  std::string scrape_timeout;  // Prometheus's header, if it was sent
  std::string client;          // its address and User-Agent
  uint64_t connection = 0;     // no other connection has had this number
};

struct WebResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  // If set, appends the rest of the body, a piece for each call, until it returns false. If it
  // throws, the connection is closed.
  std::function<bool(std::string&)> more;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Must be called once, on the server's thread.
using Respond = std::function<void(WebResponse)>;
using WebHandler = std::function<void(const WebRequest&, Respond)>;

}  // namespace throttlewatch
