// A fingerprint of how a line is worded, used to tell whether two lines were printed by the same
// logging statement, whatever names and numbers were filled in. Two errors with the same wording
// are two refusals, whereas differently worded ones may describe the same refusal. Plain data.
//
// There are two hashes, and a match of either is enough. A variable name near the start of a
// message changes `words`, and a name with spaces in it changes `shape`, but few names do both.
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

  // A hash of the kind of evidence (status, code or phrase) and of how many words come before it.
  // It is 0 only in an empty Wording.
  uint16_t shape = 0;
  // A hash of the line's opening words, and of the words just before the evidence.
  uint16_t words = 0;
};

}  // namespace throttlewatch
