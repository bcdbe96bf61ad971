#include "input/journal/journal.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "common/glob.h"
#include "common/notice.h"

namespace throttlewatch {
namespace {

constexpr const char* kLibraryName = "libsystemd.so.0";

template <typename Function>
Function* Load(const char* name) {
  static void* const library = dlopen(kLibraryName, RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw UserError(
        fmt::format("cannot read the journal without {}; install libsystemd0 or "
                    "systemd-libs",
                    kLibraryName));
  }
  return reinterpret_cast<Function*>(function);
}

// NOLINTBEGIN(bugprone-macro-parentheses): it makes a declaration, not an expression.
#define LOADED(name) \
  decltype(sd_journal_##name)* name = Load<decltype(sd_journal_##name)>("sd_journal_" #name)
// NOLINTEND(bugprone-macro-parentheses)

struct SdJournal {
  LOADED(open);
  LOADED(open_directory);
  LOADED(close);
  LOADED(set_data_threshold);
  LOADED(get_fd);
  LOADED(process);
  LOADED(seek_tail);
  LOADED(seek_realtime_usec);
  LOADED(seek_cursor);
  LOADED(next);
  LOADED(previous);
  LOADED(get_data);
  LOADED(get_realtime_usec);
  LOADED(get_cursor);
  LOADED(test_cursor);
};

#undef LOADED

const SdJournal& Library() {
  static const SdJournal library;
  return library;
}

}  // namespace

Journal::Journal(const std::string& directory) {
  const int result = directory.empty() ? Library().open(&handle_, SD_JOURNAL_LOCAL_ONLY)
                                       : Library().open_directory(&handle_, directory.c_str(), 0);
  if (result < 0) {
    throw UserError(fmt::format("cannot open the journal{}{}: {}", directory.empty() ? "" : " in ",
                                directory, ErrorText(-result)));
  }
  Library().set_data_threshold(handle_, 0);  // or it would cut a value at 64 KiB
  Library().get_fd(handle_);                 // this starts the watching that Refresh relies on
}

Journal::~Journal() { Library().close(handle_); }

std::string Journal::FindProblem(const std::string& directory) {
  const std::string files =
      directory.empty() ? "/{run,var}/log/journal/*/system.journal" : directory + "/{,*/}*.journal";
  Matches matches = Expand(files);
  for (const std::string& path : matches.paths) {
    if (access(path.c_str(), R_OK) != 0) matches.unreadable.emplace_back(path, errno);
  }
  for (const auto& [path, error] : matches.unreadable) {
    return fmt::format("cannot read {}: {}; run as a member of the group systemd-journal", path,
                       ErrorText(error));
  }
  if (!matches.paths.empty()) return "";
  return fmt::format("there is no journal that this user can read in {}",
                     directory.empty() ? "/var/log/journal or /run/log/journal" : directory);
}

bool Journal::Refresh() { return Library().process(handle_) == SD_JOURNAL_INVALIDATE; }

void Journal::SeekTime(uint64_t microseconds) {
  Library().seek_realtime_usec(handle_, microseconds);
}

void Journal::SeekCursor(const std::string& cursor) {
  Library().seek_cursor(handle_, cursor.c_str());
}

bool Journal::Next() {
  const int result = Library().next(handle_);
  if (result < 0) throw UserError("cannot read on in the journal: " + ErrorText(-result));
  return result > 0;
}

bool Journal::GoToLast() {
  return Library().seek_tail(handle_) >= 0 && Library().previous(handle_) > 0;
}

std::string_view Journal::Value(const char* field) {
  const void* data = nullptr;
  size_t size = 0;
  if (Library().get_data(handle_, field, &data, &size) < 0) return {};
  return std::string_view(static_cast<const char*>(data), size).substr(std::strlen(field) + 1);
}

uint64_t Journal::Microseconds() {
  uint64_t microseconds = 0;
  Library().get_realtime_usec(handle_, &microseconds);
  return microseconds;
}

std::string Journal::Cursor() {
  char* text = nullptr;
  if (Library().get_cursor(handle_, &text) < 0) return "";
  std::string cursor = text;
  std::free(text);
  return cursor;
}

bool Journal::IsAt(const std::string& cursor) {
  return Library().test_cursor(handle_, cursor.c_str()) > 0;
}

}  // namespace throttlewatch
