#include "input/file/tailer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "common/glob.h"
#include "common/text.h"

namespace throttlewatch {

Tailer::Tailer(TailerOptions options, const Positions& saved, SinkFactory sinks, NoticeSink notices)
    : options_(std::move(options)),
      notices_(std::move(notices)),
      state_{.files = FileSet(options_.max_open_files, std::move(sinks)),
             .retired = RetiredFiles(saved),
             .followed_since_ns = saved.followed_since_ns,
             .gaps = saved.gaps},
      buffer_(FileReader::BufferBytes(options_.max_line_bytes)) {
  for (const auto& [origin, input] : saved.unsettled) state_.searches[origin] = {input};
  const MatchesByRealPath matches = ExpandPatterns();
  for (const Position& position : saved.files) {
    if (state_.files.Find(position.id) == nullptr) AddUnconfirmed(position, matches);
  }
  DropUnwanted(matches);
}

void Tailer::SetOptions(TailerOptions options) {
  options.max_line_bytes = options_.max_line_bytes;
  options_ = std::move(options);
  DropUnwanted(ExpandPatterns());
}

Tailer::MatchesByRealPath Tailer::ExpandPatterns() const {
  MatchesByRealPath matches;
  for (const std::string& pattern : options_.patterns) {
    state_.activity->Begin(pattern);
    for (const std::string& name : Expand(pattern, options_.ExcludesOf(pattern)).paths) {
      matches.try_emplace(RealPath(name), Match{&pattern, name});
    }
  }
  return matches;
}

// A position holds paths with their links resolved, so a link to its log has to be found again.
void Tailer::AddUnconfirmed(const Position& position, const MatchesByRealPath& matches) {
  const auto live = matches.find(position.origin);
  const std::string live_name = live != matches.end() ? live->second.name : "";
  state_.files.AddUnconfirmed(position, LinkOrOwnPath(position, live_name));
}

// Stops following the files that the patterns no longer cover. If a file, or its origin, is now
// matched by another pattern, it moves to that input and keeps its position.
void Tailer::DropUnwanted(const MatchesByRealPath& matches) {
  const auto wanted = [this](const std::string& input) {
    return std::find(options_.patterns.begin(), options_.patterns.end(), input) !=
           options_.patterns.end();
  };
  for (FollowedFile* followed : state_.files.All()) {
    auto named = matches.find(followed->position().origin);
    if (named == matches.end()) named = matches.find(followed->position().path);
    const bool is_named = named != matches.end();
    const std::string& input = followed->position().input;
    const std::string& name =
        followed->matched_by_glob() ? followed->matched_name : followed->position().origin;
    const bool is_excluded = MatchesAnyGlob(options_.ExcludesOf(input), name);
    if (is_named ? *named->second.pattern == input : wanted(input) && !is_excluded) continue;
    Position position = state_.files.Remove(*followed);
    ++state_.revision;
    if (!is_named) continue;
    if (const auto since = state_.followed_since_ns.find(position.input);
        since != state_.followed_since_ns.end()) {
      state_.inherited_since_ns[position.origin] = since->second;
    }
    position.input = *named->second.pattern;
    AddUnconfirmed(position, matches);
  }
  std::erase_if(state_.followed_since_ns, [&](const auto& item) { return !wanted(item.first); });
  std::erase_if(announced_, [&](const auto& input) { return !wanted(input); });
  std::erase_if(state_.searches, [&](const auto& item) { return !wanted(item.second.input); });
}

void Tailer::Poll(Time now) {
  wants_poll_ = false;
  ScanResult result = Scan(options_, state_, notices_, now);
  for (FollowedFile* followed : result.finished) {
    followed->Finish(buffer_, options_.max_line_bytes);
    state_.retired.Retire(state_.files.Remove(*followed));
    ++state_.revision;
  }
  result.finished.clear();
  state_.inherited_since_ns.clear();
  WarnOfNewProblems(result);
  last_scan_ = std::move(result);
  is_settled_ = state_.searches.empty() &&
                std::ranges::none_of(state_.files.All(), [](const FollowedFile* followed) {
                  return followed->HasTimeoutRunning() || followed->last_seen.deleted;
                });
  if (announced_.size() != options_.patterns.size()) AnnounceInputs();
}

// An error is logged when it first appears. A missing file is logged only when its input is new,
// because every rotation leaves a moment in which the log is not there.
void Tailer::WarnOfNewProblems(const ScanResult& result) {
  for (const ScanResult::Problem& problem : result.problems) {
    const bool is_new = problem.is_error ? !last_scan_.problems.contains(problem)
                                         : !announced_.contains(problem.input);
    if (is_new) notices_(Level::kWarning, problem.message);
  }
}

// Logs, once for each input, where reading it begins.
void Tailer::AnnounceInputs() {
  for (const InputStatus& status : Status()) {
    if (!announced_.insert(status.input).second) continue;
    const char* start = "from the saved position";
    if (last_scan_.new_inputs.contains(status.input)) {
      start = options_.from_start ? "from the start"
                                  : "from the end: existing lines are history, and are not counted "
                                    "(--from-start counts them)";
    }
    notices_(Level::kInfo, fmt::format("following {} ({}) {}", status.input,
                                       Plural(status.files, "file"), start));
  }
}

void Tailer::Wake(const std::string& path) {
  if (FollowedFile* followed = state_.files.FindByPath(path)) state_.files.Enqueue(*followed);
  wants_poll_ = wants_poll_ || last_scan_.awaiting_text.contains(path);
}

void Tailer::Turn(Time now) {
  FollowedFile* followed = state_.files.Dequeue();
  if (followed == nullptr || followed->content_changed) return;
  state_.activity->Begin(followed->position().input);
  if (state_.files.Open(*followed) == nullptr) {
    wants_poll_ = wants_poll_ || errno == ENOENT;
    followed->read_error = errno == ENOENT ? 0 : errno;
    return;
  }
  const Position& position = followed->position();
  const auto saved_part = [&] {
    return std::tuple(position.cursor.offset, position.cursor.record_start, position.version);
  };
  const auto before = saved_part();
  const bool was_in_banner = position.may_be_in_banner();
  const FileReader::Progress progress = followed->Read(buffer_, options_.max_line_bytes, now);
  followed->read_error = progress == FileReader::Progress::kFailed ? followed->file()->error() : 0;
  if (progress == FileReader::Progress::kMore) state_.files.Enqueue(*followed);
  if (progress == FileReader::Progress::kMismatch) followed->content_changed = wants_poll_ = true;
  if (progress == FileReader::Progress::kDamaged) {
    ++state_.gaps;
    notices_(Level::kWarning,
             fmt::format("the archive {} is {}; any lines after byte {} of its text are lost",
                         position.path, followed->file()->damage(), position.cursor.offset));
  }
  if (progress != FileReader::Progress::kCaughtUp || followed->HasTimeoutRunning())
    is_settled_ = false;
  if (saved_part() == before) return;
  ++state_.revision;
  // If only a banner had been read, the log may have been copied, truncated and given a new banner
  // since, and its bytes would not show that. So its folder is searched for a copy.
  if (!was_in_banner || position.rotated()) return;
  state_.searches[position.origin] = {position.input};
  is_settled_ = false;
}

std::set<std::string> Tailer::Folders() const {
  std::set<std::string> folders;
  for (const std::string& pattern : options_.patterns) {
    state_.activity->Begin(pattern);
    // A match may appear in any folder on the way to one, or in the nearest that exists so far.
    std::string folder = FolderOf(pattern);
    for (; HasWildcard(folder); folder = FolderOf(folder)) {
      const std::vector<std::string> found = Expand(folder + "/").paths;
      for (const std::string& path : found) folders.insert(RealPath(path));
    }
    std::error_code ignored;
    while (folder != "/" && !std::filesystem::is_directory(folder, ignored))
      folder = FolderOf(folder);
    folders.insert(RealPath(folder));
  }
  for (const FollowedFile* followed : state_.files.All()) {
    const std::string& path = followed->position().path;
    folders.insert(path.substr(0, std::max<size_t>(path.rfind('/'), 1)));
  }
  return folders;
}

Positions Tailer::Save() const {
  Positions positions{.followed_since_ns = state_.followed_since_ns, .gaps = state_.gaps};
  for (const auto& [origin, search] : state_.searches) positions.unsettled[origin] = search.input;
  for (const FollowedFile* followed : state_.files.All())
    positions.files.push_back(followed->position());
  state_.retired.Export(positions);
  return positions;
}

std::vector<InputStatus> Tailer::Status() const {
  constexpr size_t kMostProblems = 5;
  std::map<std::string, InputStatus> by_input;
  for (const FollowedFile* followed : state_.files.All()) {
    const Position& position = followed->position();
    InputStatus& status = by_input[position.input];
    status.files += followed->matched_by_glob() ? 1 : 0;
    if (followed->queued || followed->read_error != 0) {
      status.lag_bytes += followed->UnreadBytes();
    }
  }
  for (const auto& problem : last_scan_.problems) {
    InputStatus& status = by_input[problem.input];
    status.errors += problem.is_error ? 1 : 0;
    if (status.problems.size() < kMostProblems) status.problems.push_back(problem.message);
  }
  std::vector<InputStatus> statuses;
  for (const std::string& pattern : options_.patterns) {
    statuses.push_back(by_input[pattern]);
    statuses.back().input = pattern;
  }
  return statuses;
}

}  // namespace throttlewatch
