#include "common/glob.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <filesystem>

namespace throttlewatch {
namespace {

namespace fs = std::filesystem;

// glob() passes no user data to its error callback, so the callback finds the result through this.
thread_local Matches* matches_in_progress = nullptr;

int NoteUnreadable(const char* folder, int error) {
  if (error != ENOENT && error != ENOTDIR)
    matches_in_progress->unreadable.emplace_back(folder, error);
  return 0;
}

void Glob(const std::string& pattern, Matches& matches) {
  matches_in_progress = &matches;
  glob_t found{};
  if (glob(pattern.c_str(), GLOB_BRACE, NoteUnreadable, &found) == 0) {
    matches.paths.insert(matches.paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  matches_in_progress = nullptr;
}

// Translates a glob into fnmatch's extended syntax: "{a,b}" becomes "@(a|b)", and "/**/" becomes
// "/?(*/)". That covers any depth of folders, because fnmatch's `*` also matches a slash.
std::string ForFnmatch(std::string pattern) {
  boost::replace_all(pattern, "/**/", "/?(*/)");
  std::string translated;
  int depth = 0;
  for (const char c : pattern) {
    if (c == '{') {
      ++depth;
      translated += "@(";
    } else if (c == '}' && depth > 0) {
      --depth;
      translated += ')';
    } else {
      translated += c == ',' && depth > 0 ? '|' : c;
    }
  }
  return translated;
}

}  // namespace

bool MatchesAnyGlob(const std::vector<std::string>& patterns, const std::string& path) {
  return std::ranges::any_of(patterns, [&path](const std::string& pattern) {
    const size_t start = pattern.find('/') == std::string::npos ? path.rfind('/') + 1 : 0;
    return fnmatch(ForFnmatch(pattern).c_str(), path.c_str() + start, FNM_EXTMATCH) == 0;
  });
}

bool HasWildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[{") != std::string_view::npos;
}

Matches Expand(const std::string& pattern) {
  Matches matches;
  std::error_code ignored;
  if (!HasWildcard(pattern) || fs::exists(pattern, ignored)) {
    matches.paths.push_back(pattern);
    return matches;
  }
  const size_t double_star = pattern.find("**/");
  if (double_star == std::string::npos) {
    Glob(pattern, matches);
    return matches;
  }
  // glob() has no `**`, so each depth is tried in turn: "a/x", "a/*/x", "a/*/*/x" and so on. The
  // limit bounds the work, even where symbolic links form a loop.
  constexpr int kMaxDepth = 8;
  std::string folders = pattern.substr(0, double_star);
  for (int depth = 0; depth <= kMaxDepth; ++depth, folders += "*/") {
    Glob(folders + pattern.substr(double_star + 3), matches);
  }
  return matches;
}

Matches Expand(const std::string& pattern, const std::vector<std::string>& excludes) {
  Matches matches = Expand(pattern);
  std::erase_if(matches.paths, [&](const auto& path) { return MatchesAnyGlob(excludes, path); });
  std::erase_if(matches.unreadable,
                [&](const auto& folder) { return MatchesAnyGlob(excludes, folder.first + "/"); });
  return matches;
}

std::string RealPath(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real.string();
}

std::string FolderOf(const std::string& path) { return fs::path(path).parent_path(); }

std::vector<std::string> ListFolder(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace throttlewatch
