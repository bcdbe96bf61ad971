#include "http/body_reader.h"

#include <fmt/format.h>

#include <boost/asio/use_awaitable.hpp>
#include <optional>

#include "common/line_sink.h"
#include "common/text.h"
#include "http/exchange.h"
#include "http/gzip.h"

namespace throttlewatch {
namespace {

// The server holds at most this many bodies of the largest size.
constexpr size_t kMostFullBodies = 2;

}  // namespace

// `body_bytes` is the most that this request's body is known to need.
void BodyReader::Count(uint64_t body_bytes) {
  constexpr int kMebibyteBits = 20;
  if (body_bytes > most_bytes_) {
    throw RefusedRequest(kContentTooLargeStatus,
                         fmt::format("the body is over {} MiB once inflated; send smaller batches",
                                     most_bytes_ >> kMebibyteBits));
  }
  if (body_bytes <= counted_) return;
  server_total_ += body_bytes - counted_;
  counted_ = body_bytes;
  if (server_total_ > kMostFullBodies * most_bytes_) {
    throw RefusedRequest(kServiceUnavailable, "the agent is busy");
  }
}

Task<std::string> BodyReader::Read(Connection& connection, RequestParser& parser) {
  auto& request = parser.get();
  const std::string encoding = Fold(std::string(request["Content-Encoding"]));
  std::optional<Gunzip> gunzip;
  if (encoding == "gzip") {
    gunzip.emplace();
  } else if (!encoding.empty() && encoding != "identity") {
    throw RefusedRequest(kUnsupportedMediaType, "the only Content-Encoding that is read is gzip");
  }
  Count(parser.content_length().value_or(0));
  if (Fold(std::string(request["Expect"])) == Fold("100-continue")) {
    co_await connection.Write("HTTP/1.1 100 Continue\r\n\r\n");
  }

  std::string body;
  body.reserve(counted_ + kLinePadding);  // so that a parser need not copy it
  for (uint64_t received = 0; !parser.is_done(); request.body().clear()) {
    co_await connection.ReadSome(parser);
    std::string_view piece = request.body();
    Count(received += piece.size());
    if (!gunzip) body += piece;
    while (gunzip && gunzip->Inflate(piece, body)) Count(body.size());
    Count(body.size());
    if (gunzip && gunzip->is_damaged()) break;
  }
  if (gunzip && !gunzip->is_whole()) {
    throw RefusedRequest(kBadRequest, "the body is not gzip, or is cut short");
  }
  co_return body;
}

}  // namespace throttlewatch
