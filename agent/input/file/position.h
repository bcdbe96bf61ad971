// Where reading stands in each file, as plain data for the state file. It holds no log text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "input/file/log_file.h"
#include "input/framer.h"
#include "input/journal_position.h"

namespace throttlewatch {

// How many bytes of a file's head, and of what lies before its offset, identify it.
inline constexpr size_t kFingerprintBytes = 1024;

// Long enough to get past any banner that different logs share.
inline constexpr size_t kHeadBytes = size_t{64} << 10;
inline constexpr size_t kHeadLines = 32;

// The inode nominates a file for a position; the two hashes confirm it.
struct Position {
  std::string input;   // the pattern that found it
  std::string origin;  // the path that it was written under, with links resolved
  std::string path;    // where it was last seen
  FileId id;
  FileVersion version;  // when it was last read to its end
  Cursor cursor;
  uint64_t first_line_hash = 0;
  uint64_t tail_hash = 0;
  int64_t read_modified_ns = 0;  // the file's time when the offset last moved
  // Hashes of the first lines read. They identify a copy that ends before the offset.
  std::vector<uint32_t> head_lines;
  bool deleted = false;          // then it is no surprise that a restart cannot find it
  bool damage_reported = false;  // it is an archive that cannot be unpacked to its end

  bool rotated() const { return path != origin; }

  // Whether all that was read may be a banner, which the log's next generation has too.
  bool in_head() const { return head_lines.size() < kHeadLines && cursor.offset < kHeadBytes; }
};

// A file whose lines were counted from another, or are history.
struct KnownCopy {
  FileId id;
  FileVersion version;
  uint64_t head_bytes = 0;
  uint64_t head_hash = 0;
  bool history = false;  // then it stays known, whatever is added to it
};

struct Positions {
  std::map<std::string, int64_t> followed_since_ns;  // by input
  std::map<std::string, std::string> unsettled;      // origin to input: may have unread rotations
  std::vector<Position> files;
  std::vector<Position> retired;  // their files are gone, but may turn up again, or gzipped
  std::vector<KnownCopy> copies;
  // The last two lists are bounded. A rotated file from before this may have fallen off them.
  int64_t horizon_ns = 0;
  uint64_t gaps = 0;
  std::vector<JournalPosition> journals;
};

// Whether the first lines of `head` are the position's, as far as both go.
bool BeginsLike(const Position& position, std::string_view head);

// Adds the lines before the offset to `head_lines`.
void NoteHeadLines(Position& position, LogFile& file);

// Whether `file` reaches the position's offset and has the same bytes at its head and just there.
bool Fits(const Position& position, LogFile& file);

// Sets the hashes for the position's offset.
void Fingerprint(Position& position, LogFile& file);

}  // namespace throttlewatch
