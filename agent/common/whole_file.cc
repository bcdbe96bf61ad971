#include "common/whole_file.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "common/descriptor.h"

namespace throttlewatch {

std::string ReadWholeFile(const std::string& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) throw std::system_error(errno, std::generic_category());
  return ReadToEnd(file.get(), max_bytes);
}

std::string ReadToEnd(int descriptor, size_t max_bytes) {
  constexpr size_t kPieceBytes = size_t{16} << 10;
  std::array<char, kPieceBytes> piece{};
  std::string bytes;
  while (true) {
    const ssize_t got = read(descriptor, piece.data(), piece.size());
    if (got < 0) throw std::system_error(errno, std::generic_category());
    if (got == 0) return bytes;
    bytes.append(piece.data(), static_cast<size_t>(got));
    if (bytes.size() > max_bytes) throw std::system_error(EFBIG, std::generic_category());
  }
}

}  // namespace throttlewatch
