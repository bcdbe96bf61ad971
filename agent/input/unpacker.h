// The text of a file or a pipe from its start, whether it is plain or packed with gzip or zstd. The
// agent and the offline commands both read archives through it. One thread.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace throttlewatch {

enum class Packing : uint8_t { kPlain, kGzip, kZstd, kOther };

inline bool IsArchive(Packing packing) {
  return packing == Packing::kGzip || packing == Packing::kZstd;
}

// Judged from a file's first kPackingBytes.
inline constexpr size_t kPackingBytes = 4;
Packing PackingOf(std::string_view head);

class Unpacker {
 public:
  class Codec;

  // Reads `fd` from where it stands. It must outlive this object.
  explicit Unpacker(int fd);
  ~Unpacker();

  // Reads up to `size` bytes of text. When it returns 0, check packing(), error() and damage() to
  // tell a failure from the end of the file.
  size_t Read(char* out, size_t size);

  // Known after the first Read. Nothing is read from a file of Packing::kOther.
  std::optional<Packing> packing() const { return packing_; }
  int error() const { return error_; }  // the errno of a failed read, or 0
  // "cut short", "damaged", or empty.
  std::string_view damage() const { return damage_; }

  // How much has been read from `fd`, so in compressed bytes for an archive.
  uint64_t position() const { return position_; }

 private:
  void Start();
  size_t ReadStored(char* out, size_t size);
  size_t ReadArchive(char* out, size_t size);

  int fd_;
  std::optional<Packing> packing_;
  std::unique_ptr<Codec> codec_;
  std::string stored_;
  std::string_view unread_;  // of `stored_`
  uint64_t position_ = 0;
  int error_ = 0;
  std::string_view damage_;
};

}  // namespace throttlewatch
