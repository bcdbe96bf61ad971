// Joins the parts into which a container runtime cuts a long line. There is one for each of a
// container's two outputs. One thread; it holds at most one line of `max_bytes`.
#pragma once

#include <string>
#include <string_view>

namespace throttlewatch {

class PartJoiner {
 public:
  enum class Joined { kNotYet, kLine, kOversized };

  // Whether it holds the start of a line.
  bool open() const { return !parts_.empty() || oversized_; }
  bool holds_json() const { return parts_.starts_with('{'); }

  // On kLine, `text` has become the whole line, padded, which lasts until the next call.
  Joined Add(std::string_view& text, bool last, size_t max_bytes);

  // Docker ends a line's last part with a newline, but shippers that copy its shape strip that.
  // Without one, a part is the last unless it is as long as Docker's parts are, or leaves a JSON
  // object open.
  bool IsLastDockerPart(std::string_view text) const;

  // Whether a Docker part is a whole JSON line by itself, so that what is held will never end.
  static bool StandsAlone(std::string_view text);

 private:
  std::string parts_;
  std::string line_;
  bool oversized_ = false;
};

}  // namespace throttlewatch
