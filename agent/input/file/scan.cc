#include "input/file/scan.h"

#include <fmt/format.h>

#include <cerrno>
#include <tuple>

#include "common/glob.h"
#include "input/file/rotated_name.h"
#include "input/file/scan_steps.h"

namespace throttlewatch {
namespace {

void ExpandPattern(ScanContext& scan, const std::string& pattern) {
  scan.state.activity->Begin(pattern);
  if (scan.state.followed_since_ns.emplace(pattern, scan.options.file_clock_ns()).second) {
    scan.result.new_inputs.insert(pattern);
    ++scan.state.revision;
  }
  Matches matches = Expand(pattern, scan.options.ExcludesOf(pattern));
  bool has_file = false;
  for (const std::string& name : matches.paths) {
    if (const auto info = StatFile(name)) {
      scan.matches.try_emplace(info->id, GlobMatch{name, &pattern, *info});
      has_file = true;
      continue;
    }
    // A folder or a pipe is a problem only if the user named it, and not if a wildcard matched it.
    const bool is_other_kind_of_file = errno == EISDIR || errno == ESPIPE;
    if (errno != ENOENT && (name == pattern || !is_other_kind_of_file)) {
      matches.unreadable.emplace_back(name, errno);
    }
  }
  for (const auto& [path, error] : matches.unreadable) {
    scan.result.problems.insert({pattern, DescribeReadError(path, error)});
  }
  if (!has_file && matches.unreadable.empty()) {
    scan.result.problems.insert(
        {.input = pattern,
         .message = fmt::format("{} is not there yet; waiting for it", pattern),
         .is_error = false});
  }
}

void AddUnknownMatch(ScanContext& scan, const GlobMatch& match) {
  scan.state.activity->Begin(*match.input);
  UnknownFile& file = scan.unknown_files.emplace_back();
  file.found_by = UnknownFile::FoundBy::kGlob;
  file.path = file.origin = RealPath(match.name);
  file.matched_name = match.name;
  file.input = *match.input;
  file.info = match.info;
  // A new log may have been rotated already. And at start-up, its old rotations must be seen, so
  // that they are remembered as history.
  if (ParseRotatedName(file.path).live == file.path) {
    scan.state.searches.try_emplace(file.path, FolderSearch{file.input});
  }
}

// A pattern such as *.log* matches a.log.1 as well as a.log. If a.log is known, this makes it the
// origin of a.log.1. Otherwise a.log.1 stays a log of its own.
void AssignOrigins(ScanContext& scan) {
  std::set<std::string> origins;
  for (const FollowedFile* followed : scan.state.files.All()) {
    origins.insert(followed->position().origin);
  }
  for (const LostFile& lost : scan.lost_files) origins.insert(lost.position.origin);
  for (const UnknownFile& file : scan.unknown_files) origins.insert(file.origin);

  for (UnknownFile& file : scan.unknown_files) {
    if (!file.matched_by_glob()) continue;
    const std::string live = ParseRotatedName(file.path).live;
    // A log whose own name looks rotated, such as api.8080, sorts just before its rotations.
    const auto next = origins.lower_bound(file.path);
    if (origins.contains(live)) {
      file.origin = live;
    } else if (next != origins.begin() && IsRotationOf(file.path, *std::prev(next))) {
      file.origin = *std::prev(next);
    }
  }
}

// An original must be followed before its copies are judged, or both would be read. So live logs
// come before rotations, plain files before archives, and larger files before smaller ones.
void PutOriginalsFirst(std::list<UnknownFile>& files) {
  files.sort([](const UnknownFile& a, const UnknownFile& b) {
    return std::tuple(a.origin != a.path, HasArchiveSuffix(a.path), b.info.version.size) <
           std::tuple(b.origin != b.path, HasArchiveSuffix(b.path), a.info.version.size);
  });
}

void QueueOrFinish(ScanContext& scan, FollowedFile& followed) {
  const Position& position = followed.position();
  if (followed.read_error != 0) {
    scan.result.problems.insert(
        {position.input, DescribeReadError(position.path, followed.read_error)});
  }
  if (followed.last_seen.version != position.version || followed.read_error != 0 ||
      followed.HasTimeoutDue(scan.now)) {
    scan.state.files.Enqueue(followed);
  }
  const Duration grace =
      followed.last_seen.deleted ? scan.options.deleted_grace : scan.options.renamed_grace;
  if (!followed.matched_by_glob() && !followed.queued &&
      scan.now - followed.last_change() >= grace) {
    scan.result.finished.push_back(&followed);
  }
}

}  // namespace

ScanResult Scan(const TailerOptions& options, TailerState& state, const NoticeSink& notices,
                Time now) {
  ScanContext scan{options, state, notices, now};
  for (const std::string& pattern : options.patterns) ExpandPattern(scan, pattern);  // step 1
  for (FollowedFile* followed : state.files.All()) Locate(scan, *followed);          // step 2

  // Step 3 lists the unknown files, and puts them in the order in which steps 4 and 5 need them.
  for (const auto& [id, match] : scan.matches) AddUnknownMatch(scan, match);
  SearchFolders(scan);
  if (!scan.unknown_files.empty()) {
    AssignOrigins(scan);
    PutOriginalsFirst(scan.unknown_files);
  }

  RecoverLostFiles(scan);   // step 4
  AdoptUnknownFiles(scan);  // step 5

  // The set of files is now up to date, so those that have something to read can be queued.
  for (FollowedFile* followed : state.files.All()) QueueOrFinish(scan, *followed);
  return std::move(scan.result);
}

}  // namespace throttlewatch
