// Compresses one response, or decompresses one request, a piece at a time. Each object is used by
// one thread, and holds up to about 256 KiB of zlib state.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

namespace throttlewatch {

// Whether an Accept-Encoding header allows gzip.
bool AcceptsGzip(std::string_view header);

class Gzip {
 public:
  Gzip();
  ~Gzip() { deflateEnd(&stream_); }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;

  // Returns the compressed bytes that are ready. zlib buffers, so there may be none until `last`.
  std::string Compress(std::string piece, bool last);

 private:
  z_stream stream_{};
};

class Gunzip {
 public:
  Gunzip();
  ~Gunzip() { inflateEnd(&stream_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  // Consumes bytes from the start of `piece` and appends at most 64 KiB to `out`, so that its user
  // can check the size as it grows. Returns true if it must be called again with the same `piece`.
  bool Inflate(std::string_view& piece, std::string& out);

  bool is_damaged() const { return state_ != Z_OK && state_ != Z_BUF_ERROR && !is_whole(); }
  bool is_whole() const { return state_ == Z_STREAM_END; }

 private:
  z_stream stream_{};
  int state_ = Z_OK;
};

}  // namespace throttlewatch
