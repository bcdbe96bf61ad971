#include "http/gzip.h"

#include <array>
#include <new>

#include "common/number.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

// zlib's windowBits: 15 is the largest window, and adding 16 selects the gzip format.
constexpr int kWindowWithGzipHeader = 15 + 16;
constexpr int kDefaultMemoryLevel = 8;

}  // namespace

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
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kWindowWithGzipHeader, kDefaultMemoryLevel,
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

Gunzip::Gunzip() {
  if (inflateInit2(&stream_, kWindowWithGzipHeader) != Z_OK) throw std::bad_alloc();
}

bool Gunzip::Inflate(std::string_view& piece, std::string& out) {
  if (is_whole() && piece.empty()) return false;
  if (is_whole()) inflateReset(&stream_);  // gzip streams may be concatenated
  std::array<char, size_t{64} << 10> inflated;
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
  stream_.avail_in = static_cast<uInt>(piece.size());
  stream_.next_out = reinterpret_cast<Bytef*>(inflated.data());
  stream_.avail_out = inflated.size();
  state_ = inflate(&stream_, Z_NO_FLUSH);
  out.append(inflated.data(), inflated.size() - stream_.avail_out);
  piece.remove_prefix(piece.size() - stream_.avail_in);
  return !is_damaged() && (stream_.avail_out == 0 || !piece.empty());
}

}  // namespace throttlewatch
