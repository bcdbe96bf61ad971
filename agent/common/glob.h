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

bool HasWildcard(std::string_view pattern);

// With links resolved; `path` itself if it cannot be.
std::string RealPath(const std::string& path);

std::string FolderOf(const std::string& path);

// The paths in a folder, sorted. Empty if it cannot be read.
std::vector<std::string> ListFolder(const std::string& folder);

}  // namespace throttlewatch
