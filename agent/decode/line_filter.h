// Passes over lines of text that hold nothing for us, which on most hosts is nearly all of them. A
// line is passed over only if decoding it could do nothing but count it as ignored: it has no JSON,
// no word that a format or a refusal needs, and no `key=value` pair that could make it count.
//
// Such a line still affects how the next one is read, since it may begin a stack trace or give the
// latest time. So the filter keeps a list of them, and CatchUp shows the last few to their stream.
//
// Ingest thread only. It holds a view of each line of one block.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "decode/classifier.h"
#include "decode/logfmt_reader.h"
#include "decode/text_stream.h"

namespace throttlewatch {

class LineFilter {
 public:
  // The log's own lines, and those of a container's standard output and standard error.
  using Streams = std::array<TextStream*, 3>;

  // All three must outlive it.
  LineFilter(KeyTable& keys, LogfmtReader& logfmt, Classifier& classifier)
      : keys_(keys), logfmt_(logfmt), classifier_(classifier) {}

  // The next lines lie in `block`, in order.
  void Expect(std::string_view block);

  // Why the line is ignored, or nothing if it must be decoded. It must be padded (kLinePadding),
  // and stay as it is until CatchUp. The decoder must hold no unfinished record.
  std::optional<Cause> PassOver(std::string_view line, const Streams& streams);

  bool is_behind() const { return is_behind_; }

  // Leaves the streams as they would be if the lines that were passed over had been decoded.
  void CatchUp(const Streams& streams);

 private:
  // Says which lines of a block have a certain byte. It remembers where the next one is, so that a
  // byte which few lines have costs one comparison a line.
  class ByteFinder {
   public:
    explicit ByteFinder(char byte) : byte_(byte) {}

    void Expect(std::string_view block) {
      end_ = block.end();
      next_ = nullptr;
    }

    bool IsIn(std::string_view line);

   private:
    char byte_;
    const char* next_ = nullptr;
    const char* end_ = nullptr;
  };

  std::optional<Cause> CauseIfEmpty(std::string_view line);
  std::optional<Cause> CauseIfPairsAreEmpty(std::string_view line);
  void CatchUp(TextStream& stream, const std::vector<std::string_view>& passed);

  KeyTable& keys_;
  LogfmtReader& logfmt_;
  Classifier& classifier_;
  ByteFinder escapes_{'\x1B'};
  ByteFinder braces_{'{'};
  ByteFinder equals_signs_{'='};
  ByteFinder backslashes_{'\\'};
  std::array<std::vector<std::string_view>, std::tuple_size_v<Streams>> passed_;
  bool is_behind_ = false;
  std::vector<OwnText> to_show_;
};

}  // namespace throttlewatch
