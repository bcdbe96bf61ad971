#include "http/gzip.h"

#include <new>

#include "common/number.h"
#include "common/text.h"

namespace throttlewatch {

bool AcceptsGzip(std::string_view header) {
  while (!header.empty()) {
    std::string_view coding = TakeUntil(header, ',');
    if (Fold(TakeUntil(coding, ';')) != "gzip") continue;
    TakeUntil(coding, '=');
    return ParseAmount(coding) != 0;
  }
  return false;
}

Gzip::Gzip() {
  constexpr int kWindowWithGzipHeader = 15 + 16;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kWindowWithGzipHeader, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

std::string Gzip::Compress(std::string piece, bool last) {
  constexpr uInt kStep = 16384;
  stream_.next_in = reinterpret_cast<Bytef*>(piece.data());
  stream_.avail_in = static_cast<uInt>(piece.size());
  std::string out;
  do {
    out.resize(out.size() + kStep);
    stream_.next_out = reinterpret_cast<Bytef*>(&out[out.size() - kStep]);
    stream_.avail_out = kStep;
    deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
    out.resize(out.size() - stream_.avail_out);
  } while (stream_.avail_out == 0);
  return out;
}

}  // namespace throttlewatch
