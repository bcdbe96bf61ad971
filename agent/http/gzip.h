// Compresses one response, a piece at a time. One thread; about 256 KiB.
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

  // What is ready of the output, which may be nothing.
  std::string Compress(std::string piece, bool last);

 private:
  z_stream stream_{};
};

}  // namespace throttlewatch
