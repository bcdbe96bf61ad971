// Everything in a call that might be a credential, so that a server's echo of it is not printed.
// Any thread may ask; it is no larger than the call.
#pragma once

#include <set>
#include <string>

#include "http/client.h"

namespace throttlewatch {

class Secrets {
 public:
  explicit Secrets(const HttpCall& call);

  // Whether `text` holds one, or shares a run of eight letters and digits with one. Case and
  // punctuation do not count, nor do secrets of fewer than `shortest` characters.
  bool AppearIn(std::string_view text, size_t shortest = 0) const;

 private:
  void Add(std::string_view text);

  std::set<std::string> words_;
};

}  // namespace throttlewatch
