// One open journal, through libsystemd's sd-journal. The library is loaded when it is first needed,
// so that the program starts on a host without it. One thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

struct sd_journal;

namespace throttlewatch {

class Journal {
 public:
  // An empty `directory` means this host's journal. Throws UserError.
  explicit Journal(const std::string& directory);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // sd-journal silently skips files that it cannot read. This returns a message if there are such
  // files, or no journal at all, and is otherwise empty.
  static std::string FindProblem(const std::string& directory);

  // Picks up new entries. Returns whether journal files were added or removed.
  bool Refresh();

  // After one of these, Next goes to the first entry at or after that place.
  void SeekTime(uint64_t microseconds);
  void SeekCursor(const std::string& cursor);

  // Both return whether there was such an entry. Next throws UserError if a file is damaged.
  bool Next();
  bool GoToLast();

  // These four are about the current entry. A value is valid until the next call, and is empty if
  // the field is absent.
  std::string_view Value(const char* field);
  uint64_t Microseconds();
  std::string Cursor();
  bool IsAt(const std::string& cursor);

 private:
  sd_journal* handle_ = nullptr;
};

}  // namespace throttlewatch
