// Expands file name patterns into paths, with a few related helpers for paths. No state.
#pragma once

#include <string>
#include <vector>

namespace throttlewatch {

struct Matches {
  std::vector<std::string> paths;
  std::vector<std::pair<std::string, int>> unreadable;  // folders that failed to open, with errno
};

// Lists the paths that match `pattern`. It understands a shell's wildcards and braces, and `**/`
// for up to 8 levels of folders. A pattern with no wildcard is returned as it is, whether or not
// the file exists. So is one that is the literal name of an existing file.
Matches Expand(const std::string& pattern);

// The same, but leaves out the paths that match one of `excludes` (see MatchesAnyGlob).
Matches Expand(const std::string& pattern, const std::vector<std::string>& excludes);

// Whether `path` matches one of `patterns`. Here `*` also matches a slash. A pattern with no slash,
// such as "*.gz", is compared with the file's name alone.
bool MatchesAnyGlob(const std::vector<std::string>& patterns, const std::string& path);

bool HasWildcard(std::string_view pattern);

// Returns the absolute path with symbolic links resolved, or `path` itself if that fails.
std::string RealPath(const std::string& path);

std::string FolderOf(const std::string& path);

// The paths in a folder, sorted. Empty if it cannot be read.
std::vector<std::string> ListFolder(const std::string& folder);

}  // namespace throttlewatch
