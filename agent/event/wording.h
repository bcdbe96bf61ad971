// How a line is worded, reduced to two small hashes. Lines that one statement in a program prints
// have the same wording, whatever names and numbers are in them. Plain data.
//
// Neither hash is enough alone. A name at the start of a message changes its opening words, and a
// name with spaces in it changes how many words there are. Few names do both.
#pragma once

#include <cstdint>

namespace throttlewatch {

struct Wording {
  // Every line of one format has this wording.
  static constexpr Wording OfFormat(uint64_t hash_of_name) {
    const auto hash = static_cast<uint16_t>(hash_of_name | 1);
    return {hash, hash};
  }

  bool IsLike(const Wording& other) const { return shape == other.shape || words == other.words; }
  bool empty() const { return shape == 0; }

  uint16_t shape = 0;  // how the refusal is shown, and how many words come before that; never 0
  uint16_t words = 0;  // the opening words, and those just before the refusal
};

}  // namespace throttlewatch
