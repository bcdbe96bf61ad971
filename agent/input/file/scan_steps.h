// The steps of a scan, and the data that they pass on to each other. scan.h gives the overview.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "input/file/identity_rules.h"
#include "input/file/scan.h"
#include "input/file/unknown_file.h"

namespace throttlewatch {

// A file that an input's pattern matches.
struct GlobMatch {
  std::string name;  // as the pattern gave it, which may be a link
  const std::string* input;
  FileInfo info;
};

// Where reading stood in a file that has been removed or truncated.
struct LostFile {
  Position position;
  Loss loss;  // what it means if no other file continues the position
};

// A log that was live when it was last seen, and is now at `path`. It may have been rotated several
// times since, so step 4 checks that no generation in between is missing.
struct UnseenRotation {
  std::string origin;
  std::string path;
};

struct ScanContext {
  const TailerOptions& options;
  TailerState& state;
  const NoticeSink& notices;
  Time now;

  std::map<FileId, GlobMatch> matches;  // step 2 takes out those that are followed
  std::vector<LostFile> lost_files;
  std::list<UnknownFile> unknown_files;
  std::vector<UnseenRotation> unseen_rotations;
  std::map<std::string, std::vector<std::string>> listings;  // the paths in each searched folder
  std::set<std::string> postponed_origins;  // logs that were being rotated during this scan
  ScanResult result;
};

// Step 2. It may destroy `followed`.
void Locate(ScanContext& scan, FollowedFile& followed);

// Step 3.
void SearchFolders(ScanContext& scan);

// Step 4.
void RecoverLostFiles(ScanContext& scan);

// Step 5.
void AdoptUnknownFiles(ScanContext& scan);

// The following are used by more than one step.

// Records that a followed file, whose position has its new path, was renamed from `old_path`.
void NoteRename(ScanContext& scan, const FollowedFile& followed, const std::string& old_path);

// LinkOrOwnPath, with the live file looked for among the followed and the unknown files.
std::string NameOfUnmatched(const ScanContext& scan, const Position& position);

// Begins to follow an open file from `position`.
FollowedFile& Follow(ScanContext& scan, UnknownFile& file, Position position);

// Whether an open file is, or might be, a copy or an archive of a file that still exists.
bool MayCopyExistingFile(ScanContext& scan, UnknownFile& file);

}  // namespace throttlewatch
