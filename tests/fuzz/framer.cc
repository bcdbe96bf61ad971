// However a stream is cut into reads, the framer must give the lines that a plain split gives.
// The input's first byte is the line limit, and its second the size of each read.
#include "input/framer.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "require.h"

namespace throttlewatch::test {
namespace {

using FramedLines = std::vector<std::optional<std::string>>;  // empty for an oversized line

struct Collector : LineSink {
  bool Line(std::string_view text, const LinePlace& place) override {
    const std::string padded(text.data(), text.size() + kLinePadding);
    lines.emplace_back(padded.substr(0, text.size()));
    Require(place.line == lines.size(), "lines are numbered in order");
    return text.ends_with(',');
  }
  void Oversized(const LinePlace& place) override {
    lines.emplace_back();
    Require(place.line == lines.size(), "oversized lines are numbered too");
  }
  bool IsWhole(std::string_view) override { return false; }
  bool Flush(bool) override { return false; }
  void SetMuted(bool) override {}

  FramedLines lines;
};

FramedLines Split(std::string_view text, size_t limit) {
  FramedLines lines;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of('\0'), text.size()));
    if (text.empty()) return lines;
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.push_back(line.size() > limit ? std::nullopt : std::optional(std::string(line)));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

void Frame(std::string_view text, size_t limit, size_t read_bytes) {
  Collector collector;
  StreamFramer framer(limit, collector);
  for (size_t at = 0; at < text.size(); at += read_bytes) {
    framer.Commit(text.copy(framer.space(), read_bytes, at));
  }
  framer.Finish();
  Require(collector.lines == Split(text, limit), "reads of any size give the same lines");
}

}  // namespace
}  // namespace throttlewatch::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  throttlewatch::test::Frame({reinterpret_cast<const char*>(data) + 2, size - 2}, data[0],
                             size_t{data[1]} + 1);
  return 0;
}
