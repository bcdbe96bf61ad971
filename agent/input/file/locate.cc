// Step 2 of a scan: finds out where a followed file is now, and whether it is still the same log.

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/glob.h"
#include "input/file/path_names.h"
#include "input/file/rotated_name.h"
#include "input/file/scan_steps.h"

namespace throttlewatch {
namespace {

using FileState = FollowedFile::State;

// Where the file with a followed file's inode is found.
struct Whereabouts {
  FileState state;
  std::string path;
  std::optional<FileInfo> info;  // empty if it cannot be reached in any way
  std::string matched_name;
};

Whereabouts FindByInode(const ScanContext& scan, FollowedFile& followed) {
  const Position& position = followed.position();
  if (const auto found = scan.matches.find(position.id); found != scan.matches.end()) {
    const GlobMatch& match = found->second;
    // Resolving links takes several system calls, so it is done only when the name is new.
    const bool has_same_name = followed.matched_by_glob() && match.name == followed.matched_name;
    return {FileState::kMatched, has_same_name ? position.path : RealPath(match.name), match.info,
            match.name};
  }
  if (const auto info = StatFile(position.path); info && info->id == position.id) {
    return {FileState::kUnmatched, position.path, info};
  }
  if (followed.file() == nullptr) return {FileState::kOpenOnly, position.path, std::nullopt};
  return {FileState::kOpenOnly, position.path, followed.file()->Stat()};
}

// Whether the bytes before the offset differ from those that were read. A file that cannot be
// opened or read is assumed to be intact, and the attempt to read it then reports the error. An
// archive is too costly to check here, and is checked when it is read.
bool HasOtherBytes(FileSet& files, FollowedFile& followed, const std::string& path) {
  LogFile* file = files.OpenAt(followed, path);
  return file != nullptr && !IsArchive(file->packing()) && !Fits(followed.position(), *file) &&
         file->error() == 0;
}

Decision<Fate> FateOf(ScanContext& scan, FollowedFile& followed, const Whereabouts& found) {
  FollowedFileFacts facts{
      .is_reachable = found.info.has_value(),
      .is_open = followed.file() != nullptr,
      .has_changed = found.info && found.info->version != followed.position().version,
      .has_live_name = found.path == followed.position().origin,
      .has_other_bytes = followed.content_changed};
  // Comparing bytes is the only costly step, so it is taken only if the answer depends on it.
  if (facts.has_changed && DecideFate(facts).outcome == Fate::kStillFollowed) {
    facts.has_other_bytes = HasOtherBytes(scan.state.files, followed, found.path);
  }
  return DecideFate(facts);
}

// Stops following the file, and hands its position to step 4.
void Lose(ScanContext& scan, FollowedFile& followed, const Decision<Fate>& fate) {
  const Position& position = followed.position();
  const uint64_t known_size = std::max(followed.last_seen.version.size, position.version.size);
  const Decision<Loss> loss =
      DecideLoss({.fate = fate.outcome,
                  // An archive's size says nothing of how much text it holds.
                  .was_read_to_its_end =
                      position.cursor.record_start >= known_size || HasArchiveSuffix(position.path),
                  .was_rotated = position.rotated(),
                  .was_deleted = position.deleted,
                  .is_container_log = IsContainerLog(position.origin),
                  .was_confirmed = followed.state != FileState::kUnconfirmed});
  scan.notices(Level::kDebug, fmt::format("{}: lost at byte {} (rules: {}; {})", position.path,
                                          position.cursor.offset, fate.rule, loss.rule));
  scan.state.SearchBeside(position);
  scan.lost_files.push_back({scan.state.files.Remove(followed), loss.outcome});
}

void KeepFollowing(ScanContext& scan, FollowedFile& followed, Whereabouts found) {
  Position& position = followed.position();
  if (found.path != position.path) {
    const std::string old_path = position.path;
    scan.state.files.SetPath(followed, found.path);
    NoteRename(scan, followed, old_path);
    // A new name that is not a rotation's makes the file the live log of that name.
    if (ParseRotatedName(found.path).live == found.path) position.origin = found.path;
  }

  // If the file was only renamed within its folder, a search finds its new name.
  if (found.state == FileState::kOpenOnly && followed.state != FileState::kOpenOnly) {
    scan.state.SearchBeside(position);
  }
  // A file that no pattern matches is followed until it has been quiet for a grace period (see
  // TailerOptions). That period starts when the file leaves the glob, and again when it is deleted.
  const bool is_matched = found.state == FileState::kMatched;
  if (is_matched != followed.matched_by_glob() ||
      found.info->deleted != followed.last_seen.deleted) {
    followed.MarkChanged(scan.now);
  }
  if (std::exchange(position.deleted, found.info->deleted) != found.info->deleted) {
    ++scan.state.revision;
  }
  // After a restart, each file is read once even if it has not grown. The agent may have stopped in
  // the middle of a record that spans lines, which has to be read again.
  if (followed.state == FileState::kUnconfirmed) scan.state.files.Enqueue(followed);

  followed.state = found.state;
  followed.matched_name = std::move(found.matched_name);
  followed.last_seen = *found.info;
  scan.matches.erase(position.id);
}

}  // namespace

void Locate(ScanContext& scan, FollowedFile& followed) {
  scan.state.activity->Begin(followed.position().input);
  Whereabouts found = FindByInode(scan, followed);
  const Decision<Fate> fate = FateOf(scan, followed, found);
  if (fate.outcome == Fate::kStillFollowed) {
    KeepFollowing(scan, followed, std::move(found));
  } else {
    Lose(scan, followed, fate);
  }
}

void NoteRename(ScanContext& scan, const FollowedFile& followed, const std::string& old_path) {
  const Position& position = followed.position();
  scan.notices(Level::kDebug, fmt::format("{}: renamed to {}", old_path, position.path));
  scan.state.SearchBeside(position);
  if (old_path == position.origin && followed.state == FileState::kUnconfirmed) {
    scan.unseen_rotations.push_back({position.origin, position.path});
  }
}

}  // namespace throttlewatch
