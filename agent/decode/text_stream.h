// Follows one stream of text from line to line, because an error is often printed on many: a stack
// trace, its chain of causes, or a dump of the error object. All of them together are one mention.
//
//   job failed AxiosError: Request failed with status code 429     kStart, and the mention
//       at settle (/app/node_modules/axios/lib/core/settle.js:19)  kCode
//     status: 429,                                                 kDetail, so not another
//
// One thread; fixed memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "decode/envelope.h"
#include "decode/spellings.h"

namespace throttlewatch {

class TextStream {
 public:
  enum class Role : uint8_t {
    kStart,   // it begins a message
    kDetail,  // it says more about the message that began earlier
    kCode,    // a stack frame or a line of source, which may name any error without one happening
  };

  using Held = std::pair<Field, std::string>;

  Role Next(const OwnText& own);

  // The next three let the line filter leave out most calls of Next. Outside a traceback, a line
  // that BeginsAfresh makes the stream forget all about the lines before it, except their time.
  static bool BeginsTraceback(std::string_view trimmed) {
    return trimmed.ends_with("Traceback (most recent call last):");
  }
  bool in_traceback() const { return in_traceback_; }
  static bool BeginsAfresh(const OwnText& line);

  // Call it for a line that mentions a refusal. False if the same message has already done so.
  bool IsNewMention(Role role, uint16_t shape);

  // The time on the latest line that had one.
  std::string_view last_time() const { return {time_.data(), time_size_}; }

  // Keeps a field for the line that completes this record. A line that is not indented drops it.
  void Hold(Field field, std::string_view text);

  // Empty if the field is not held.
  std::string_view HeldText(Field field) const;

  // They last until the next Hold.
  std::span<const Held> TakeHeld();

 private:
  struct Mention {
    uint16_t shape;  // of its Wording
    size_t indent;

    bool operator==(const Mention&) const = default;
  };

  Role RoleOf(std::string_view text);

  size_t indent_ = 0;          // of the line in hand
  bool in_traceback_ = false;  // Python's, which ends with the exception's own line
  bool in_dump_ = false;       // of an error's properties, which Node prints after its last frame
  bool expects_chained_ = false;    // the next traceback belongs with the last one
  std::optional<Mention> mention_;  // that the message in hand has made

  std::array<char, 48> time_{};
  size_t time_size_ = 0;
  std::array<Held, 4> held_;
  size_t held_size_ = 0;
};

}  // namespace throttlewatch
