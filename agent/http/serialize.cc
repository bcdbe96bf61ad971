#include "http/serialize.h"

#include <boost/beast/http/chunk_encode.hpp>
#include <cassert>

namespace throttlewatch {
namespace {

namespace http = boost::beast::http;

template <typename Buffers>
void AppendBuffers(const Buffers& buffers, std::string& out) {
  for (const boost::asio::const_buffer buffer : buffers) {
    out += std::string_view(static_cast<const char*>(buffer.data()), buffer.size());
  }
}

}  // namespace

std::string SerializeHead(const RequestHead& head) {
  std::string out;
  AppendBuffers(http::fields::writer(head, head.version(), head.method()).get(), out);
  return out;
}

std::string SerializeHead(const ResponseHead& head) {
  std::string out;
  AppendBuffers(http::fields::writer(head, head.version(), head.result_int()).get(), out);
  return out;
}

void AppendChunk(std::string_view data, std::string& out) {
  assert(!data.empty());
  AppendBuffers(http::make_chunk(boost::asio::const_buffer(data.data(), data.size())), out);
}

void AppendLastChunk(std::string& out) { AppendBuffers(http::make_chunk_last(), out); }

}  // namespace throttlewatch
