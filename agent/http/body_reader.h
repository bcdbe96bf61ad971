// Reads a request's body, whether plain, chunked or gzipped. It limits the size of each body, and
// the total size of the bodies that one server is reading. Use it only on the server's thread.
#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <stdexcept>
#include <string>

#include "http/connection.h"

namespace throttlewatch {

using RequestParser = boost::beast::http::request_parser<boost::beast::http::string_body>;

// Thrown to make the server answer with this status and reason instead of calling the handler.
class RejectedRequest : public std::runtime_error {
 public:
  RejectedRequest(int http_status, const std::string& reason)
      : std::runtime_error(reason), status(http_status) {}

  int status;
};

// Adds the body's size to `server_total` as it reads, and subtracts it again when destroyed.
class BodyReader {
 public:
  BodyReader(size_t max_bytes, size_t& server_total)
      : max_bytes_(max_bytes), server_total_(server_total) {}
  ~BodyReader() { server_total_ -= reserved_bytes_; }
  BodyReader(const BodyReader&) = delete;
  BodyReader& operator=(const BodyReader&) = delete;

  // `parser` must already have read the headers. Throws RejectedRequest.
  Task<std::string> Read(Connection& connection, RequestParser& parser);

 private:
  // Records that this body needs at least `body_bytes`. Throws RejectedRequest if that is too much
  // for one body, or takes the server's total over its limit.
  void Reserve(uint64_t body_bytes);

  size_t max_bytes_;
  size_t& server_total_;
  size_t reserved_bytes_ = 0;
};

}  // namespace throttlewatch
