// Produces the bytes of one HTTP response, a piece at a time, and does no I/O. One thread uses it.
// It asks a streamed body for about 64 KiB at a time, so a large scrape is never in memory whole.
//
// A body that is complete after the first piece is sent with a Content-Length. A longer one is
// chunked. HTTP/1.0 has no chunks, so there the end of the connection marks the end of the body.
#pragma once

#include <optional>
#include <string>

#include "http/exchange.h"
#include "http/gzip.h"
#include "http/serialize.h"

namespace throttlewatch {

class ResponseEncoder {
 public:
  // `request` decides whether the body is gzipped, may be chunked, or is left out (for HEAD).
  ResponseEncoder(const RequestHead& request, WebResponse response, bool keep_alive);

  bool done() const { return head_sent_ && !has_more_; }

  // Returns the next bytes to write, which may be none while gzip is buffering. Call it until
  // done(). An exception from the response's `more` passes through.
  std::string Next();

 private:
  std::string NextBodyPiece();
  ResponseHead MakeHead(size_t first_piece_bytes) const;

  WebResponse response_;
  const bool keep_alive_;
  const bool is_head_request_;
  const bool client_accepts_chunks_;
  std::optional<Gzip> gzip_;
  bool has_more_;  // whether `response_.more` has more of the body to give
  bool head_sent_ = false;
  bool chunked_ = false;
};

}  // namespace throttlewatch
