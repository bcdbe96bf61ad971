#include "http/body_reader.h"

#include <fmt/format.h>

#include <boost/asio/use_awaitable.hpp>
#include <cassert>
#include <optional>

#include "common/line_sink.h"
#include "common/text.h"
#include "http/exchange.h"
#include "http/gzip.h"
#include "http/serialize.h"

namespace throttlewatch {
namespace {

// The server holds at most this many bodies of the largest size.
constexpr size_t kMaxFullSizeBodies = 2;

// Tells a client that sent "Expect: 100-continue" to go on and send the body.
std::string ContinueResponse() {
  ResponseHead head;
  head.result(boost::beast::http::status::continue_);
  return SerializeHead(head);
}

}  // namespace

void BodyReader::Reserve(uint64_t body_bytes) {
  constexpr int kMebibyteBits = 20;
  if (body_bytes > max_bytes_) {
    throw RejectedRequest(kContentTooLargeStatus,
                          fmt::format("the body is over {} MiB once inflated; send smaller batches",
                                      max_bytes_ >> kMebibyteBits));
  }
  if (body_bytes <= reserved_bytes_) return;
  server_total_ += body_bytes - reserved_bytes_;
  reserved_bytes_ = body_bytes;
  if (server_total_ > kMaxFullSizeBodies * max_bytes_) {
    throw RejectedRequest(kServiceUnavailable, "the agent is busy");
  }
}

Task<std::string> BodyReader::Read(Connection& connection, RequestParser& parser) {
  assert(parser.is_header_done());
  auto& request = parser.get();
  const std::string encoding = Fold(std::string(request["Content-Encoding"]));
  std::optional<Gunzip> gunzip;
  if (encoding == "gzip") {
    gunzip.emplace();
  } else if (!encoding.empty() && encoding != "identity") {
    throw RejectedRequest(kUnsupportedMediaType, "the only Content-Encoding that is read is gzip");
  }
  Reserve(parser.content_length().value_or(0));
  if (Fold(std::string(request["Expect"])) == Fold("100-continue")) {
    const std::string interim_response = ContinueResponse();
    co_await connection.Write(interim_response);
  }

  std::string body;
  // The JSON parser reads past the end of its input, and would copy a body that had no padding.
  body.reserve(reserved_bytes_ + kLinePadding);
  for (uint64_t received = 0; !parser.is_done(); request.body().clear()) {
    co_await connection.ReadSome(parser);
    std::string_view piece = request.body();
    Reserve(received += piece.size());
    if (!gunzip) body += piece;
    while (gunzip && gunzip->Inflate(piece, body)) Reserve(body.size());
    Reserve(body.size());
    if (gunzip && gunzip->is_damaged()) break;
  }
  if (gunzip && !gunzip->is_whole()) {
    throw RejectedRequest(kBadRequest, "the body is not gzip, or is cut short");
  }
  co_return body;
}

}  // namespace throttlewatch
