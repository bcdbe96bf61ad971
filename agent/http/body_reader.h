// Reads a request's body, plain, chunked or gzipped. It bounds each body, and also all the bodies
// that a server holds at once. It belongs to the server's loop.
#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <stdexcept>
#include <string>

#include "http/connection.h"

namespace throttlewatch {

using RequestParser = boost::beast::http::request_parser<boost::beast::http::string_body>;

// The server answers with this status and reason, and then closes the connection.
class RefusedRequest : public std::runtime_error {
 public:
  RefusedRequest(int its_status, const std::string& reason)
      : std::runtime_error(reason), status(its_status) {}

  int status;
};

// Its body counts against the server's total for as long as this object lives.
class BodyReader {
 public:
  BodyReader(size_t most_bytes, size_t& server_total)
      : most_bytes_(most_bytes), server_total_(server_total) {}
  ~BodyReader() { server_total_ -= counted_; }
  BodyReader(const BodyReader&) = delete;
  BodyReader& operator=(const BodyReader&) = delete;

  // `parser` has read the headers. Throws RefusedRequest.
  Task<std::string> Read(Connection& connection, RequestParser& parser);

 private:
  void Count(uint64_t body_bytes);

  size_t most_bytes_;
  size_t& server_total_;
  size_t counted_ = 0;
};

}  // namespace throttlewatch
