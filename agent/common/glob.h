// Which files a pattern names. No state.
#pragma once

#include <string>
#include <vector>

namespace throttlewatch {

struct Matches {
  std::vector<std::string> paths;
  std::vector<std::pair<std::string, int>> unreadable;  // folder and errno
};

// A shell's wildcards, and `**` for any depth of folders. A name without them matches itself,
// whether or not it exists.
Matches Expand(const std::string& pattern);

// The same, without what matches one of `excludes`.
Matches Expand(const std::string& pattern, const std::vector<std::string>& excludes);

// Whether a path matches one of these patterns, in which `*` also matches a slash. One with no
// slash is matched with the file's name alone.
bool MatchesAnyGlob(const std::vector<std::string>& patterns, const std::string& path);

bool HasWildcard(std::string_view pattern);

// With links resolved; `path` itself if it cannot be.
std::string RealPath(const std::string& path);

std::string FolderOf(const std::string& path);

// The paths in a folder, sorted. Empty if it cannot be read.
std::vector<std::string> ListFolder(const std::string& folder);

}  // namespace throttlewatch
