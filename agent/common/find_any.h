// Searches of a short text for any of a few characters, in a fraction of the time of find_first_of.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace throttlewatch {

template <char... kWanted>
inline bool HasAnyOf(std::string_view text) {
  using Bytes [[gnu::vector_size(16)]] = char;
  // The first and last `Word` of a piece cover all of it, with no loop over its length.
  const auto ends_of = []<typename Word>(std::string_view piece, Word word) {
    std::array<uint64_t, 2> ends{};
    std::memcpy(&word, piece.data(), sizeof word);
    ends[0] = word;
    std::memcpy(&word, piece.data() + piece.size() - sizeof word, sizeof word);
    ends[1] = word;
    return ends;
  };
  const auto has_one = [](std::array<uint64_t, 2> words) {
    Bytes bytes;
    std::memcpy(&bytes, words.data(), sizeof bytes);
    const auto found = ((bytes == kWanted) | ...);
    std::memcpy(words.data(), &found, sizeof found);
    return (words[0] | words[1]) != 0;
  };
  if (text.size() < sizeof(uint32_t)) {
    bool found = false;
    for (const char c : text) found = found || ((c == kWanted) || ...);
    return found;
  }
  if (text.size() < sizeof(uint64_t)) return has_one(ends_of(text, uint32_t{}));
  for (; text.size() > 2 * sizeof(Bytes); text.remove_prefix(sizeof(Bytes))) {
    if (has_one(ends_of(text.substr(0, sizeof(Bytes)), uint64_t{}))) return true;
  }
  const size_t half = std::min(text.size(), sizeof(Bytes));
  const bool in_front = has_one(ends_of(text.substr(0, half), uint64_t{}));
  const bool in_back = has_one(ends_of(text.substr(text.size() - half), uint64_t{}));
  return in_front || in_back;
}

// The first of `kWanted` from `at` on, or else `end`. A space among them stands for any character
// that IsBlank. It reads up to 15 bytes past `end`.
template <char... kWanted>
inline const char* FindAnyOf(const char* at, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  using Bytes [[gnu::vector_size(16)]] = unsigned char;
  using Halves [[gnu::vector_size(16)]] = uint64_t;
  for (; at < end; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, at, sizeof bytes);
    const auto found =
        reinterpret_cast<Halves>(((kWanted == ' ' ? bytes <= ' ' : bytes == kWanted) | ...));
    if ((found[0] | found[1]) == 0) continue;
    const int bit = found[0] != 0 ? std::countr_zero(found[0]) : 64 + std::countr_zero(found[1]);
    return std::min(at + bit / CHAR_BIT, end);
  }
  return end;
}

}  // namespace throttlewatch
