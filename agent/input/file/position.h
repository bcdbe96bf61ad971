// Where reading stands in each file, as plain data for the state file. It holds no log text.
//
// A "log" is all the files that one writer fills in turn: a.log, a.log.1, a.log.2.gz. Each of them
// is a "generation", and the path that they were all written under, a.log, is their "origin".
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "input/file/log_file.h"
#include "input/framer.h"
#include "input/journal_position.h"

namespace throttlewatch {

// How many bytes of a file's first line, and of what lies before its offset, are hashed.
inline constexpr size_t kFingerprintBytes = 1024;

// A file's "head" is its first lines, up to both of these limits. Many programs begin each file
// with the same lines, a "banner", and the head is long enough to get past one.
inline constexpr size_t kHeadBytes = size_t{64} << 10;
inline constexpr size_t kHeadLines = 32;

// How far one generation has been read, and enough about its content to recognise it again. The
// inode is not enough, because inodes are reused, and a copy or an archive has a new one.
struct Position {
  bool rotated() const { return path != origin; }

  // Whether so little has been read that all of it may be a banner. If so, the hashes cannot tell
  // this generation from the others.
  bool may_be_in_banner() const {
    return head_lines.size() < kHeadLines && cursor.offset < kHeadBytes;
  }

  std::string input;   // the pattern that found it
  std::string origin;  // the path that it was written under, with links resolved
  std::string path;    // where it was last seen
  FileId id;
  FileVersion version;  // its size and date when it was last read to its end
  Cursor cursor;
  uint64_t first_line_hash = 0;
  uint64_t tail_hash = 0;        // of the kFingerprintBytes before the offset
  int64_t read_modified_ns = 0;  // the file's date when the offset last moved
  // A hash of each line of the head. These recognise a copy that ends before the offset, which
  // `tail_hash` cannot.
  std::vector<uint32_t> head_lines;
  bool deleted = false;          // if so, it is no loss when a restart cannot find it
  bool damage_reported = false;  // it is an archive that cannot be unpacked to its end
};

// A file that is not to be read, because its lines were counted from another file or are history.
struct KnownCopy {
  FileId id;
  FileVersion version;
  uint64_t head_bytes = 0;
  uint64_t head_hash = 0;
  bool history = false;  // if so, it is skipped even after it has grown or has been packed
};

// All that the inputs save.
struct Positions {
  std::map<std::string, int64_t> followed_since_ns;  // by input
  // The origins whose folders were still to be searched for rotations, each with its input.
  std::map<std::string, std::string> unsettled;
  std::vector<Position> files;
  // These three are RetiredFiles' data.
  std::vector<Position> retired;
  std::vector<KnownCopy> copies;
  int64_t horizon_ns = 0;
  uint64_t gaps = 0;
  std::vector<JournalPosition> journals;
};

// Whether `head` begins with the same lines as the position's file. Either may have more lines.
bool BeginsLike(const Position& position, std::string_view head);

// Adds the lines before the offset to `head_lines`.
void NoteHeadLines(Position& position, LogFile& file);

// Whether reading can go on in `file` from this position: the file is at least that long, and has
// the same first line and the same bytes just before the offset.
bool Fits(const Position& position, LogFile& file);

// Sets the hashes for the position's offset.
void Fingerprint(Position& position, LogFile& file);

}  // namespace throttlewatch
