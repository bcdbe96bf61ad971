#include "state/compression.h"

#include <zstd.h>

#include <memory>
#include <new>

#include "state/errors.h"

namespace throttlewatch {
namespace {

// A scrape waits for the save, and higher levels take longer for almost no gain.
constexpr int kZstdLevel = 1;

// Setting up zstd is not worth the few bytes that it could save on less than this.
constexpr size_t kShortestToCompress = 256;

// zstd picks one Huffman code for each block. Its own blocks, of 128 KiB, would mix many columns
// with different statistics, whereas most blocks of this size lie within one column.
constexpr size_t kZstdBlockBytes = size_t{8} << 10;

// The reader allocates the window that a frame asks for, so it allows at most 8 MiB. The writer's
// level uses 512 KiB.
constexpr int kLargestWindowLog = 23;

}  // namespace

std::optional<std::string> CompressSection(std::string_view plain) {
  if (plain.size() < kShortestToCompress) return std::nullopt;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (context == nullptr) return std::nullopt;
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kZstdLevel);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), plain.size());

  std::string compressed(plain.size(), '\0');
  ZSTD_outBuffer output = {compressed.data(), compressed.size(), 0};
  while (!plain.empty()) {
    const std::string_view block = plain.substr(0, kZstdBlockBytes);
    plain.remove_prefix(block.size());
    ZSTD_inBuffer input = {block.data(), block.size(), 0};
    // The result is not 0 after an error, or when the output has grown as long as the input.
    if (ZSTD_compressStream2(context.get(), &output, &input,
                             plain.empty() ? ZSTD_e_end : ZSTD_e_flush) != 0) {
      return std::nullopt;
    }
  }
  compressed.resize(output.pos);
  return compressed;
}

// The frame says how long its contents are, but that claim is not trusted: the result grows only as
// bytes come out.
std::string DecompressSection(std::string_view compressed) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kLargestWindowLog);

  std::string plain;
  std::string buffer(ZSTD_DStreamOutSize(), '\0');
  ZSTD_inBuffer input = {compressed.data(), compressed.size(), 0};
  for (bool finished = false; !finished;) {
    ZSTD_outBuffer output = {buffer.data(), buffer.size(), 0};
    const size_t result = ZSTD_decompressStream(context.get(), &output, &input);
    RequireIntact(ZSTD_isError(result) == 0, "a section cannot be decompressed");
    plain.append(buffer, 0, output.pos);
    finished = result == 0;
    const bool can_go_on = input.pos < input.size || output.pos == output.size;
    RequireIntact(finished || can_go_on, "a section is cut short");
  }
  RequireIntact(input.pos == input.size, "a section has bytes after its end");
  return plain;
}

}  // namespace throttlewatch
