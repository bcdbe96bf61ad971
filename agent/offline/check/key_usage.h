// Notes which keys gave events their values. A key that was present but lost to another, or was
// left out, is not noted. One thread; a few keys a field.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <vector>

#include "decode/fields.h"
#include "event/event.h"
#include "offline/check/survey.h"

namespace throttlewatch {

class KeyUsage {
 public:
  // Call before each log: another's keys may have had the same addresses.
  void StartLog();

  // Returns whether a field came from a key that this log had not used before.
  bool Note(const Event& event, const Fields& fields);

  std::vector<KeyUse> Take();

 private:
  void Add(Field field, const Key& key);

  // Only compared, never followed. They keep text out of the work for each line.
  std::array<boost::container::static_vector<const Key*, 8>, kFieldCount> noted_;
  boost::container::static_vector<const Key*, 48> noted_headers_;
  std::vector<KeyUse> uses_;
};

}  // namespace throttlewatch
