// A request and its response, as the routes see them. They know nothing of sockets.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace throttlewatch {

inline constexpr int kOk = 200;
inline constexpr int kBadRequest = 400;
inline constexpr int kUnauthorized = 401;
inline constexpr int kNotFoundStatus = 404;
inline constexpr int kMethodNotAllowed = 405;
inline constexpr int kContentTooLargeStatus = 413;
inline constexpr int kUnsupportedMediaType = 415;
inline constexpr int kHeadersTooLarge = 431;
inline constexpr int kServiceUnavailable = 503;

struct WebRequest {
  std::string path;            // without the query
  std::string scrape_timeout;  // Prometheus's header, if it was sent
  std::string client;          // its address and User-Agent
  uint64_t connection = 0;     // no other connection has had this number
  std::string content_type;
  std::string body;  // of a POST, inflated
};

struct WebResponse {
  int status = kOk;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  // If set, appends the rest of the body, a piece for each call, until it returns false. If it
  // throws, the connection is closed.
  std::function<bool(std::string&)> more;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Must be called once, on the server's thread.
using Respond = std::function<void(WebResponse)>;
using WebHandler = std::function<void(WebRequest, Respond)>;

// What a server serves.
struct WebService {
  WebHandler handle;
  // Words the answer to a request that the server itself turns away. If unset, it has no body.
  std::function<WebResponse(const WebRequest&, int status, const std::string& reason)> refuse;
  // If this is 0 the server takes GET and HEAD, and otherwise POST.
  size_t most_body_bytes = 0;
};

}  // namespace throttlewatch
