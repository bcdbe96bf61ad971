// Fast searches of a short text for any of a few characters. They compare 16 bytes at once, using
// the vector types of GCC and Clang, and take a fraction of the time of find_first_of.
#pragma once

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/text.h"

namespace throttlewatch {
namespace find_any_detail {

using Bytes [[gnu::vector_size(16)]] = unsigned char;
using Halves [[gnu::vector_size(16)]] = uint64_t;

template <typename T>
inline T Load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// Returns a mask with 0xFF in each byte of `text` that is one of `kWanted`, and 0 in the others.
template <char... kWanted>
inline Halves Compare(Halves text) {
  const auto bytes = reinterpret_cast<Bytes>(text);
  return reinterpret_cast<Halves>(((kWanted == ' ' ? bytes <= ' ' : bytes == kWanted) | ...));
}

}  // namespace find_any_detail

// In both functions, a space among `kWanted` stands for any character that IsBlank.

template <char... kWanted>
inline bool HasAnyOf(std::string_view text) {
  using find_any_detail::Compare, find_any_detail::Halves, find_any_detail::Load;
  // The last load is aligned with the end of the text and may overlap the one before it, so nothing
  // past the end is read.
  Halves found{};
  if (text.size() >= sizeof(Halves)) {
    const char* last = text.end() - sizeof(Halves);
    found = Compare<kWanted...>(Load<Halves>(last));
    for (const char* at = text.begin(); at < last; at += sizeof(Halves)) {
      found |= Compare<kWanted...>(Load<Halves>(at));
    }
  } else if (text.size() >= sizeof(uint64_t)) {
    found = Compare<kWanted...>(
        Halves{Load<uint64_t>(text.begin()), Load<uint64_t>(text.end() - sizeof(uint64_t))});
  } else {
    return std::any_of(text.begin(), text.end(), [](char c) {
      return ((kWanted == ' ' ? IsBlank(c) : c == kWanted) || ...);
    });
  }
  return (found[0] | found[1]) != 0;
}

// Returns the first character in [at, end) that is one of `kWanted`, or `end` if there is none. It
// reads up to 15 bytes past `end`, so the text must be padded (kLinePadding).
template <char... kWanted>
inline const char* FindAnyOf(const char* at, const char* end) {
  using find_any_detail::Compare, find_any_detail::Halves, find_any_detail::Load;
  static_assert(std::endian::native == std::endian::little);
  for (; at < end; at += sizeof(Halves)) {
    const Halves found = Compare<kWanted...>(Load<Halves>(at));
    if ((found[0] | found[1]) == 0) continue;
    const int bit = found[0] != 0 ? std::countr_zero(found[0]) : 64 + std::countr_zero(found[1]);
    return std::min(at + bit / CHAR_BIT, end);
  }
  return end;
}

}  // namespace throttlewatch
