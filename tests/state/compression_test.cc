#include "state/compression.h"

#include <gtest/gtest.h>

#include <random>

#include "state/errors.h"

namespace throttlewatch::test {
namespace {

std::string RandomBytes(size_t size, unsigned different_values) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % different_values);
  return bytes;
}

TEST(StateCompression, GivesBackSectionsOnEitherSideOfABlockOrBufferBoundary) {
  for (const size_t boundary : {size_t{8} << 10, size_t{128} << 10, size_t{1} << 20}) {
    for (const size_t size : {boundary - 1, boundary, boundary + 1}) {
      const std::string plain = RandomBytes(size, 4);
      EXPECT_TRUE(DecompressSection(CompressSection(plain).value()) == plain) << size;
    }
  }
}

TEST(StateCompression, IsDeclinedWhereItWouldSaveNothing) {
  EXPECT_EQ(CompressSection(RandomBytes(20'000, 256)), std::nullopt);
}

TEST(StateCompression, SectionThatIsCutOrHasBytesAfterItsEndIsCorruption) {
  const std::string good = CompressSection(RandomBytes(10'000, 2)).value();
  for (size_t size = 0; size < good.size(); ++size) {
    EXPECT_THROW(DecompressSection(good.substr(0, size)), CorruptState) << size;
  }
  EXPECT_THROW(DecompressSection(good + "x"), CorruptState);
}

TEST(StateCompression, FrameThatClaimsAVastSizeIsRefusedBeforeRoomIsMade) {
  using namespace std::string_literals;
  const std::string magic = "\x28\xB5\x2F\xFD";
  const std::string one_segment_with_an_8_byte_size = "\xE0";
  const std::string last_block_of_one_byte = "\x09\0\0x"s;
  const auto frame = [&](const std::string& size) {
    return magic + one_segment_with_an_8_byte_size + size + last_block_of_one_byte;
  };
  EXPECT_EQ(DecompressSection(frame("\x01\0\0\0\0\0\0\0"s)), "x");
  EXPECT_THROW(DecompressSection(frame("\0\0\0\0\0\0\0\x01"s)), CorruptState);
}

}  // namespace
}  // namespace throttlewatch::test
