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
      followed_{.files = FileSet(options_.max_open_files, std::move(sinks)),
                .ledger = Ledger(saved),
                .since_ns = saved.followed_since_ns,
                .gaps = saved.gaps},
      buffer_(FollowedFile::BufferBytes(options_.max_line_bytes)) {
  for (const auto& [origin, input] : saved.unsettled) followed_.searches[origin] = {input};
  for (const Position& position : saved.files) {
    if (followed_.files.Find(position.id) == nullptr) followed_.files.Add(position, "", nullptr);
  }
  DropUnwanted();
}

void Tailer::SetOptions(TailerOptions options) {
  options.max_line_bytes = options_.max_line_bytes;
  options_ = std::move(options);
  DropUnwanted();
}

// A file whose pattern is gone keeps its position if another pattern names it or its origin.
void Tailer::DropUnwanted() {
  const auto wanted = [this](const std::string& input) {
    return std::find(options_.patterns.begin(), options_.patterns.end(), input) !=
           options_.patterns.end();
  };
  std::map<std::string, const std::string*> input_of;
  for (const std::string& pattern : options_.patterns) {
    followed_.activity->Begin(pattern);
    for (const std::string& name : Expand(pattern, options_.ExcludesOf(pattern)).paths)
      input_of.try_emplace(RealPath(name), &pattern);
  }
  for (Entry* entry : followed_.files.All()) {
    auto named = input_of.find(entry->position().origin);
    if (named == input_of.end()) named = input_of.find(entry->position().path);
    const bool is_named = named != input_of.end();
    const std::string& input = entry->position().input;
    const std::string& name = entry->name.empty() ? entry->position().origin : entry->name;
    const bool is_excluded = MatchesAnyGlob(options_.ExcludesOf(input), name);
    if (is_named ? *named->second == input : wanted(input) && !is_excluded) continue;
    Position position = followed_.files.Remove(*entry);
    ++followed_.revision;
    if (!is_named) continue;
    if (const auto since = followed_.since_ns.find(position.input);
        since != followed_.since_ns.end()) {
      followed_.inherited_since_ns[position.origin] = since->second;
    }
    position.input = *named->second;
    followed_.files.Add(std::move(position), "", nullptr);
  }
  std::erase_if(followed_.since_ns, [&](const auto& item) { return !wanted(item.first); });
  std::erase_if(announced_, [&](const auto& input) { return !wanted(input); });
  std::erase_if(followed_.searches, [&](const auto& item) { return !wanted(item.second.input); });
}

void Tailer::Poll(Time now) {
  wants_poll_ = false;
  std::vector<std::string> fresh;
  for (const std::string& pattern : options_.patterns) {
    if (!followed_.since_ns.contains(pattern)) fresh.push_back(pattern);
  }
  ScanReport report = Scan(options_, followed_, notices_, now);
  for (Entry* entry : report.finished) {
    entry->Finish(buffer_, options_.max_line_bytes);
    followed_.ledger.Retire(followed_.files.Remove(*entry));
    ++followed_.revision;
  }
  report.finished.clear();
  followed_.inherited_since_ns.clear();
  // Between a rotation's rename and its new file, a log is briefly not there. That is no news.
  for (const auto& problem : report.problems) {
    const bool is_news = problem.is_error ? !last_scan_.problems.contains(problem)
                                          : !announced_.contains(problem.input);
    if (is_news) notices_(Level::kWarning, problem.message);
  }
  last_scan_ = std::move(report);
  is_settled_ = followed_.searches.empty() &&
                std::ranges::all_of(followed_.files.All(), [](const Entry* entry) {
                  return entry->IsSettled() && !entry->seen.deleted;
                });
  if (announced_.size() == options_.patterns.size()) return;
  for (const InputStatus& status : Status()) {
    if (!announced_.insert(status.input).second) continue;
    const bool is_fresh = std::find(fresh.begin(), fresh.end(), status.input) != fresh.end();
    notices_(
        Level::kInfo,
        fmt::format("following {} ({}) {}", status.input, Plural(status.files, "file"),
                    !is_fresh             ? "from the saved position"
                    : options_.from_start ? "from the start"
                                          : "from the end: existing lines are history, and are not "
                                            "counted (--from-start counts them)"));
  }
}

void Tailer::Wake(const std::string& path) {
  if (Entry* entry = followed_.files.FindByPath(path)) followed_.files.Enqueue(*entry);
  wants_poll_ = wants_poll_ || last_scan_.undecided.contains(path);
}

void Tailer::Turn(Time now) {
  Entry* entry = followed_.files.Dequeue();
  if (entry == nullptr || entry->mismatch) return;
  followed_.activity->Begin(entry->position().input);
  if (followed_.files.Open(*entry) == nullptr) {
    wants_poll_ = wants_poll_ || errno == ENOENT;
    entry->error = errno == ENOENT ? 0 : errno;
    return;
  }
  const Position& position = entry->position();
  const auto mark = [&] {
    return std::tuple(position.cursor.offset, position.cursor.record_start, position.version);
  };
  const auto before = mark();
  const bool in_head = position.in_head();
  const FollowedFile::Progress progress = entry->Read(buffer_, options_.max_line_bytes, now);
  entry->error = progress == FollowedFile::Progress::kFailed ? entry->file()->error() : 0;
  if (progress == FollowedFile::Progress::kMore) followed_.files.Enqueue(*entry);
  if (progress == FollowedFile::Progress::kMismatch) entry->mismatch = wants_poll_ = true;
  if (progress == FollowedFile::Progress::kDamaged) {
    ++followed_.gaps;
    notices_(Level::kWarning,
             fmt::format("the archive {} is {}; any lines after byte {} of its text are lost",
                         position.path, entry->file()->damage(), position.cursor.offset));
  }
  if (progress != FollowedFile::Progress::kCaughtUp || !entry->IsSettled()) is_settled_ = false;
  if (mark() == before) return;
  ++followed_.revision;
  // With no more than a banner read, nothing could show that the file was copied and truncated.
  if (!in_head || position.rotated()) return;
  followed_.searches[position.origin] = {position.input};
  is_settled_ = false;
}

std::set<std::string> Tailer::Folders() const {
  std::set<std::string> folders;
  for (const std::string& pattern : options_.patterns) {
    followed_.activity->Begin(pattern);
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
  for (const Entry* entry : followed_.files.All()) {
    const std::string& path = entry->position().path;
    folders.insert(path.substr(0, std::max<size_t>(path.rfind('/'), 1)));
  }
  return folders;
}

Positions Tailer::Save() const {
  Positions positions{.followed_since_ns = followed_.since_ns, .gaps = followed_.gaps};
  for (const auto& [origin, search] : followed_.searches)
    positions.unsettled[origin] = search.input;
  for (const Entry* entry : followed_.files.All()) positions.files.push_back(entry->position());
  followed_.ledger.Export(positions);
  return positions;
}

std::vector<InputStatus> Tailer::Status() const {
  constexpr size_t kMostProblems = 5;
  std::map<std::string, InputStatus> by_input;
  for (const Entry* entry : followed_.files.All()) {
    const Position& position = entry->position();
    InputStatus& status = by_input[position.input];
    status.files += entry->name.empty() ? 0 : 1;
    if (entry->queued || entry->error != 0) {
      status.lag_bytes += entry->Lag();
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
