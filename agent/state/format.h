// The state file's bytes: a line that names the format's version, the data in cereal's portable
// binary form, and a checksum of both. Pure functions.
//
// Every released version must open in every later release: see tests/data/state.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "alert/alert.h"
#include "count/matcher.h"
#include "count/snapshot.h"
#include "input/file/position.h"
#include "input/status.h"

namespace throttlewatch {

inline constexpr int kStateVersion = 1;

// Offsets and counters are only ever saved together.
struct SavedState {
  std::shared_ptr<const Snapshot> snapshot;
  Recollection recollection;
  Positions positions;
  InputTotals input_totals;
  uint64_t state_failures = 0;
  AlertStatus alerts;
};

class CorruptState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class NewerState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string EncodeState(const SavedState& state);

// Throws CorruptState or NewerState.
SavedState DecodeState(std::string_view bytes);

// Appends the checksum of `bytes` to them.
void Seal(std::string& bytes);

}  // namespace throttlewatch
