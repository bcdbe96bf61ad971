// Step 3 of a scan: lists the folders of logs that have just changed, to find the rotations and
// copies that no pattern matches.

#include <algorithm>

#include "common/glob.h"
#include "input/file/rotated_name.h"
#include "input/file/scan_steps.h"

namespace throttlewatch {
namespace {

// A search is repeated for this long, in case it ran in the middle of a rotation.
constexpr Duration kSearchTime = std::chrono::seconds(1);

// The search for the only log that `path` could be a rotation of, or null. The caller must check
// whether it is one.
const std::pair<const std::string, FolderSearch>* NearestSearch(const TailerState& state,
                                                                const std::string& path) {
  if (const auto live = state.searches.find(ParseRotatedName(path).live);
      live != state.searches.end()) {
    return &*live;
  }
  // If `path` is a log's path with any other suffix, that log sorts just before it.
  const auto next = state.searches.lower_bound(path);
  return next == state.searches.begin() ? nullptr : &*std::prev(next);
}

// A followed file that had no known path, or a wrong one, has turned up at `path`.
void UpdatePath(ScanContext& scan, FollowedFile& followed, const std::string& path) {
  const std::string old_path = followed.position().path;
  if (followed.matched_by_glob() || old_path == path) return;
  scan.state.files.SetPath(followed, path);
  NoteRename(scan, followed, old_path);
  followed.state = FollowedFile::State::kUnmatched;
}

// `listed` has the ids of the unknown files so far, since one file may have several names.
void ConsiderFile(ScanContext& scan, const std::string& path, std::set<FileId>& listed) {
  const auto* search = NearestSearch(scan.state, path);
  const bool has_rotation_name = search != nullptr && IsRotationOf(path, search->first);
  const bool has_similar_name = search != nullptr && path.starts_with(search->first);
  // A file with an unrelated name can matter only as the new name of a lost one.
  if (!has_rotation_name && !has_similar_name && scan.lost_files.empty()) return;

  const auto info = StatFile(path);
  if (!info || listed.contains(info->id)) return;
  if (FollowedFile* followed = scan.state.files.Find(info->id)) {
    return UpdatePath(scan, *followed, path);
  }

  const bool may_continue_lost_file = std::ranges::any_of(
      scan.lost_files,
      [&](const LostFile& lost) { return has_similar_name || lost.position.id == info->id; });
  if (!has_rotation_name && !may_continue_lost_file) return;

  listed.insert(info->id);
  UnknownFile& file = scan.unknown_files.emplace_back();
  file.path = path;
  file.info = *info;
  if (has_rotation_name) {
    file.found_by = UnknownFile::FoundBy::kRotationName;
    file.origin = search->first;
    file.input = search->second.input;
  } else {
    file.found_by = UnknownFile::FoundBy::kLostLogNearby;
    file.origin = path;
  }
}

}  // namespace

void SearchFolders(ScanContext& scan) {
  auto& searches = scan.state.searches;
  std::map<std::string, std::string> folders;  // each with an input that has a log in it
  for (const auto& [origin, search] : searches) folders.emplace(FolderOf(origin), search.input);

  std::set<FileId> listed;
  for (const UnknownFile& file : scan.unknown_files) listed.insert(file.info.id);
  for (const auto& [folder, input] : folders) {
    scan.state.activity->Begin(input);
    const std::vector<std::string>& listing = scan.listings[folder] = ListFolder(folder);
    for (const std::string& path : listing) ConsiderFile(scan, path, listed);
  }

  for (auto& [origin, search] : searches) {
    if (search.until == kNoTime) search.until = scan.now + kSearchTime;
  }
  std::erase_if(searches, [&scan](const auto& item) { return scan.now >= item.second.until; });
}

}  // namespace throttlewatch
