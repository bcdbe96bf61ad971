#include "input/unpacker.h"

#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <cerrno>
#include <new>

namespace throttlewatch {

// One compression library. An archive may be several compressed streams ("members") in a row.
class Unpacker::Codec {
 public:
  struct Step {
    size_t written = 0;
    bool failed = false;
  };

  virtual ~Codec() = default;

  // Takes what it uses from the front of `in`.
  virtual Step Unpack(std::string_view& in, char* out, size_t size) = 0;

  bool is_between_members = false;
};

namespace {

constexpr std::string_view kGzipMagic = "\x1F\x8B";

class GzipCodec final : public Unpacker::Codec {
 public:
  GzipCodec() {
    constexpr int kWindowWithGzipHeader = 15 + 16;
    if (inflateInit2(&stream_, kWindowWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipCodec() override { inflateEnd(&stream_); }

  Step Unpack(std::string_view& in, char* out, size_t size) override {
    // As gzip does, pass over the padding that some tools add after the last member.
    if (is_between_members && !in.starts_with(kGzipMagic.front())) {
      in = {};
      return {};
    }
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = static_cast<uInt>(size);
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(in.size() - stream_.avail_in);
    is_between_members = result == Z_STREAM_END;
    if (is_between_members) inflateReset(&stream_);
    return {size - stream_.avail_out, result < 0 && result != Z_BUF_ERROR};
  }

 private:
  z_stream stream_{};
};

class ZstdCodec final : public Unpacker::Codec {
 public:
  ZstdCodec() : context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdCodec() override { ZSTD_freeDCtx(context_); }

  Step Unpack(std::string_view& in, char* out, size_t size) override {
    if (is_between_members && in.empty()) return {};
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out, size, 0};
    const size_t result = ZSTD_decompressStream(context_, &output, &input);
    in.remove_prefix(input.pos);
    is_between_members = result == 0;
    return {output.pos, ZSTD_isError(result) != 0};
  }

 private:
  ZSTD_DCtx* context_;
};

}  // namespace

Packing PackingOf(std::string_view head) {
  if (head.starts_with(kGzipMagic)) return Packing::kGzip;
  if (head.starts_with("\x28\xB5\x2F\xFD")) return Packing::kZstd;
  // bzip2's magic ends with its level.
  if (head.size() > 3 && head.starts_with("BZh") && head[3] >= '1' && head[3] <= '9') {
    return Packing::kOther;
  }
  // xz, lz4, zip and compress
  for (const std::string_view magic :
       {"\xFD\x37zX", "\x04\x22\x4D\x18", "PK\x03\x04", "\x1F\x9D"}) {
    if (head.starts_with(magic)) return Packing::kOther;
  }
  return Packing::kPlain;
}

Unpacker::Unpacker(int fd) : fd_(fd) {}
Unpacker::~Unpacker() = default;

size_t Unpacker::Read(char* out, size_t size) {
  if (!packing_) Start();
  if (packing_ == Packing::kOther) return 0;
  if (codec_ != nullptr) return ReadArchive(out, size);
  const size_t from_head = unread_.copy(out, size);
  unread_.remove_prefix(from_head);
  return from_head + ReadStored(out + from_head, size - from_head);
}

void Unpacker::Start() {
  stored_.resize(kPackingBytes);
  stored_.resize(ReadStored(stored_.data(), stored_.size()));
  unread_ = stored_;
  packing_ = PackingOf(stored_);
  if (packing_ == Packing::kGzip) codec_ = std::make_unique<GzipCodec>();
  if (packing_ == Packing::kZstd) codec_ = std::make_unique<ZstdCodec>();
}

// Fewer than `size` only at the end, or on an error.
size_t Unpacker::ReadStored(char* out, size_t size) {
  size_t filled = 0;
  while (filled < size && error_ == 0) {
    const ssize_t got = read(fd_, out + filled, size - filled);
    if (got == 0) break;
    if (got > 0) filled += static_cast<size_t>(got);
    if (got < 0 && errno != EINTR) error_ = errno;
  }
  position_ += filled;
  return filled;
}

size_t Unpacker::ReadArchive(char* out, size_t size) {
  constexpr size_t kPieceBytes = size_t{8} << 10;
  size_t filled = 0;
  while (filled < size && damage_.empty()) {
    const Codec::Step step = codec_->Unpack(unread_, out + filled, size - filled);
    filled += step.written;
    if (step.failed) damage_ = "damaged";
    if (step.failed || step.written > 0 || !unread_.empty()) continue;
    stored_.resize(kPieceBytes);
    unread_ = {stored_.data(), ReadStored(stored_.data(), stored_.size())};
    if (!unread_.empty()) continue;
    if (!codec_->is_between_members && error_ == 0) damage_ = "cut short";
    break;
  }
  return filled;
}

}  // namespace throttlewatch
