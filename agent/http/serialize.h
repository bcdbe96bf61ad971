// Turns HTTP headers and chunks into bytes, using Beast's serializers. Pure functions.
//
// They return strings so that Connection needs only one Write function. Beast's async_write would
// be instantiated for every pair of message type and stream type, which is slow to compile.
#pragma once

#include <boost/beast/http/message.hpp>
#include <string>
#include <string_view>

namespace throttlewatch {

using RequestHead = boost::beast::http::request_header<>;
using ResponseHead = boost::beast::http::response_header<>;

// Returns the first line, the headers and the blank line that ends them. Beast does not look for
// line breaks in a target or a header, so code that takes one from a user must reject them.
std::string SerializeHead(const RequestHead& head);
std::string SerializeHead(const ResponseHead& head);

// Appends one chunk of a chunked body. `data` must not be empty: an empty chunk ends the body.
void AppendChunk(std::string_view data, std::string& out);

// Appends the empty chunk that ends a chunked body.
void AppendLastChunk(std::string& out);

}  // namespace throttlewatch
