#include "input/file/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <tuple>

#include "common/glob.h"
#include "input/file/adoption.h"
#include "input/file/path_names.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {
namespace {

// A search is repeated for this long, in case it ran in the middle of a rotation.
constexpr Duration kSearchTime = std::chrono::seconds(1);

class Scanner {
 public:
  Scanner(const TailerOptions& options, Followed& followed, const NoticeSink& notices, Time now)
      : options_(options),
        followed_(followed),
        files_(followed.files),
        notices_(notices),
        now_(now) {}

  ScanReport Run() {
    for (const std::string& pattern : options_.patterns) Discover(pattern);
    for (Entry* entry : files_.All()) Locate(*entry);
    for (auto& [id, match] : matches_) AddStranger(id, match);
    SearchSiblings();
    if (!finds_.strangers.empty() || !finds_.lost.empty() || !finds_.just_rotated.empty()) {
      Adopt(options_, followed_, finds_, report_, notices_, now_);
    }
    for (Entry* entry : files_.All()) Schedule(*entry);
    return std::move(report_);
  }

 private:
  struct Match {
    std::string name;
    const std::string* input;
    FileInfo info;
  };

  void Discover(const std::string& pattern) {
    followed_.activity->Begin(pattern);
    if (followed_.since_ns.emplace(pattern, options_.file_clock_ns()).second) {
      finds_.new_inputs.insert(pattern);
      ++followed_.revision;
    }
    Matches matches = Expand(pattern, options_.ExcludesOf(pattern));
    bool any = false;
    for (const std::string& name : matches.paths) {
      if (const auto info = StatFile(name)) {
        matches_.try_emplace(info->id, Match{name, &pattern, *info});
        any = true;
      } else if (errno != ENOENT && (name == pattern || (errno != EISDIR && errno != ESPIPE))) {
        matches.unreadable.emplace_back(name, errno);
      }
    }
    for (const auto& [path, error] : matches.unreadable) {
      report_.problems.insert({pattern, DescribeReadError(path, error)});
    }
    if (!any && matches.unreadable.empty()) {
      report_.problems.insert(
          {pattern, fmt::format("{} is not there yet; waiting for it", pattern), false});
    }
  }

  // Finds where a followed file is now, and whether it is still the same log.
  void Locate(Entry& entry) {
    Position& position = entry.position();
    followed_.activity->Begin(position.input);
    const auto match = matches_.find(position.id);
    const bool matched = match != matches_.end();
    std::optional<FileInfo> info = matched ? match->second.info : StatFile(position.path);
    std::string path = position.path;
    if (matched && (match->second.name != entry.name || !entry.watched)) {
      path = RealPath(match->second.name);
    } else if (!matched && (!info || info->id != position.id)) {
      info = entry.file() != nullptr ? std::optional(entry.file()->Stat()) : std::nullopt;
      // One search finds it if it was renamed in its folder. Otherwise it is read while it is open.
      if (!std::exchange(entry.out_of_sight, true)) StartSearch(position);
    }
    if (!info) return Lose(entry, false);

    // Nothing held its inode, which a copy of another generation may have taken since.
    if (entry.file() == nullptr && info->version != position.version && path != position.origin) {
      return Lose(entry, false);
    }

    const std::string old_path = position.path;
    if (path != old_path) files_.SetPath(entry, path);
    if (entry.mismatch || (info->version != position.version && !StillFits(entry))) {
      if (path != old_path) files_.SetPath(entry, old_path);
      return Lose(entry, true);
    }
    if (path != old_path) {
      Move(entry, old_path);
      if (ParseRotatedName(path).live == path) position.origin = path;
    }
    if (matched) entry.out_of_sight = false;
    if (matched != !entry.name.empty() || info->deleted != entry.seen.deleted)
      entry.MarkChanged(now_);
    entry.name = matched ? match->second.name : "";
    entry.seen = *info;
    if (std::exchange(position.deleted, info->deleted) != info->deleted) ++followed_.revision;
    if (!std::exchange(entry.watched, true)) files_.Enqueue(entry);
    if (matched) matches_.erase(match);
  }

  // A file that cannot be opened is given the benefit of the doubt; reading it reports the error.
  bool StillFits(Entry& entry) {
    LogFile* file = files_.Open(entry);
    return file == nullptr || IsArchive(file->packing()) || Fits(entry.position(), *file) ||
           file->error() != 0;
  }

  void Move(Entry& entry, const std::string& old_path) {
    Position& position = entry.position();
    StartSearch(position);
    if (old_path == position.origin && !entry.watched)
      finds_.just_rotated.emplace_back(position.origin, position.path);
    entry.out_of_sight = false;
  }

  void Lose(Entry& entry, bool truncated) {
    const Position& position = entry.position();
    StartSearch(position);
    const bool read_to_end =
        position.cursor.record_start >= std::max(entry.seen.version.size, position.version.size) ||
        HasArchiveSuffix(position.path);
    // While nobody watched, a live log may have grown before it went. But containers come and go
    // all the time, and most have said all that they will long before they are removed.
    const bool went_with_container = !truncated && IsContainerLog(position.origin);
    const bool complete = read_to_end && (position.rotated() || position.deleted ||
                                          went_with_container || (truncated && entry.watched));
    finds_.lost.push_back({files_.Remove(entry), complete});
  }

  void StartSearch(const Position& position) {
    followed_.searches[position.origin] = {position.input};
    ++followed_.revision;
  }

  void AddStranger(const FileId& id, const Match& match) {
    followed_.activity->Begin(*match.input);
    Stranger& stranger = finds_.strangers.emplace_back();
    stranger.path = stranger.origin = RealPath(match.name);
    stranger.name = match.name;
    stranger.input = *match.input;
    stranger.info = match.info;
    stranger_ids_.insert(id);
    // A new log may have had rotations already, and a first look must learn which are history.
    if (ParseRotatedName(stranger.path).live == stranger.path) {
      followed_.searches.try_emplace(stranger.path, Followed::Search{stranger.input});
    }
  }

  void SearchSiblings() {
    std::map<std::string, std::string> folders;  // each with an input that has a log in it
    for (const auto& [origin, search] : followed_.searches) {
      folders.emplace(FolderOf(origin), search.input);
    }
    for (const auto& [folder, input] : folders) {
      followed_.activity->Begin(input);
      const auto& listing = finds_.listings[folder] = ListFolder(folder);
      for (const std::string& path : listing) ConsiderSibling(path);
    }
    for (auto& [origin, search] : followed_.searches) {
      if (search.until == kNoTime) search.until = now_ + kSearchTime;
    }
    std::erase_if(followed_.searches,
                  [this](const auto& item) { return now_ >= item.second.until; });
  }

  void ConsiderSibling(const std::string& path) {
    auto& searches = followed_.searches;
    auto search = searches.find(ParseRotatedName(path).live);
    if (search == searches.end()) {
      search = searches.lower_bound(path);
      search = search == searches.begin() ? searches.end() : std::prev(search);
    }
    const bool rotation = search != searches.end() && IsRotationOf(path, search->first);
    const bool similar = search != searches.end() && path.starts_with(search->first);
    if (!rotation && !similar && finds_.lost.empty()) return;
    const auto info = StatFile(path);
    if (!info || stranger_ids_.contains(info->id)) return;
    if (Entry* entry = files_.Find(info->id)) {
      if (!entry->name.empty() || entry->position().path == path) return;
      const std::string old_path = entry->position().path;
      files_.SetPath(*entry, path);
      return Move(*entry, old_path);
    }
    const bool wanted = std::any_of(finds_.lost.begin(), finds_.lost.end(),
                                    [&](const Lost& lost) { return lost.position.id == info->id; });
    if (!rotation && !wanted && (!similar || finds_.lost.empty())) return;
    Stranger& stranger = finds_.strangers.emplace_back();
    stranger.path = path;
    stranger.origin = rotation ? search->first : path;
    stranger.input = rotation ? search->second.input : "";
    stranger.info = *info;
    stranger.only_if_it_fits = !rotation;
    stranger_ids_.insert(info->id);
  }

  void Schedule(Entry& entry) {
    if (entry.error != 0) {
      report_.problems.insert(
          {entry.position().input, DescribeReadError(entry.position().path, entry.error)});
    }
    if (entry.seen.version != entry.position().version || entry.error != 0 ||
        entry.WantsSettling(now_)) {
      files_.Enqueue(entry);
    }
    const Duration grace = entry.seen.deleted ? options_.deleted_grace : options_.renamed_grace;
    if (entry.name.empty() && !entry.queued && now_ - entry.last_change() >= grace) {
      report_.finished.push_back(&entry);
    }
  }

  const TailerOptions& options_;
  Followed& followed_;
  FileSet& files_;
  const NoticeSink& notices_;
  Time now_;

  std::map<FileId, Match> matches_;  // those that no entry has claimed
  std::set<FileId> stranger_ids_;
  Finds finds_;
  ScanReport report_;
};

}  // namespace

const std::vector<std::string>& TailerOptions::ExcludesOf(const std::string& pattern) const {
  static const std::vector<std::string> kNone;
  const auto found = excludes.find(pattern);
  return found != excludes.end() ? found->second : kNone;
}

ScanReport Scan(const TailerOptions& options, Followed& followed, const NoticeSink& notices,
                Time now) {
  return Scanner(options, followed, notices, now).Run();
}

}  // namespace throttlewatch
