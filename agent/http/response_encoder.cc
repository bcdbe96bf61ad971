#include "http/response_encoder.h"

#include <cassert>
#include <utility>

namespace throttlewatch {
namespace {

namespace http = boost::beast::http;

constexpr size_t kPieceBytes = size_t{64} << 10;

}  // namespace

ResponseEncoder::ResponseEncoder(const RequestHead& request, WebResponse response, bool keep_alive)
    : response_(std::move(response)),
      keep_alive_(keep_alive),
      is_head_request_(request.method() == http::verb::head),
      client_accepts_chunks_(request.version() == 11),
      has_more_(response_.more != nullptr) {
  assert(client_accepts_chunks_ || !keep_alive_);
  const bool has_body = !response_.body.empty() || has_more_;
  if (response_.status == kOk && has_body && AcceptsGzip(request[http::field::accept_encoding])) {
    gzip_.emplace();
  }
}

std::string ResponseEncoder::Next() {
  assert(!done());
  const std::string piece = NextBodyPiece();
  std::string out;
  if (!head_sent_) {
    chunked_ = has_more_ && client_accepts_chunks_;
    out = SerializeHead(MakeHead(piece.size()));
    head_sent_ = true;
  }
  if (is_head_request_) {
    has_more_ = false;
  } else if (chunked_) {
    if (!piece.empty()) AppendChunk(piece, out);
    if (!has_more_) AppendLastChunk(out);
  } else {
    out += piece;
  }
  return out;
}

std::string ResponseEncoder::NextBodyPiece() {
  std::string piece = std::exchange(response_.body, {});
  while (has_more_ && piece.size() < kPieceBytes) has_more_ = response_.more(piece);
  if (gzip_) piece = gzip_->Compress(std::move(piece), /*last=*/!has_more_);
  return piece;
}

ResponseHead ResponseEncoder::MakeHead(size_t first_piece_bytes) const {
  ResponseHead head;
  head.result(response_.status);
  head.set(http::field::content_type, response_.content_type);
  head.set(http::field::cache_control, "no-store");
  head.set("X-Content-Type-Options", "nosniff");
  head.set(http::field::connection, keep_alive_ ? "keep-alive" : "close");
  for (const auto& [name, value] : response_.headers) head.insert(name, value);
  if (gzip_) head.set(http::field::content_encoding, "gzip");
  if (chunked_) head.set(http::field::transfer_encoding, "chunked");
  if (!has_more_) head.set(http::field::content_length, std::to_string(first_piece_bytes));
  return head;
}

}  // namespace throttlewatch
