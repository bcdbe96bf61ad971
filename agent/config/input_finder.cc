#include "config/input_finder.h"

#include <filesystem>

#include "common/glob.h"
#include "config/settings.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {
namespace {

// With links resolved as far as the path exists.
std::string Resolved(const std::string& path) {
  if (path == kStdin) return path;
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  return error ? path : resolved.string();
}

}  // namespace

InputFinder::InputFinder(const Config& config) : config_(config) {
  for (const InputConfig& input : config.inputs) {
    by_path_.try_emplace(Resolved(input.pattern), &input);
    if (!HasWildcard(input.pattern)) continue;
    for (const std::string& path : Expand(input.pattern, input.excludes).paths) {
      by_path_.try_emplace(Resolved(path), &input);
    }
    for (const std::string& path : Expand(input.pattern + "[-._~]*").paths) {
      if (ParseRotatedName(path).live != path) rotations_.try_emplace(Resolved(path), &input);
    }
  }
}

const InputConfig* InputFinder::Naming(const std::string& file) const {
  const std::string given = AbsolutePath(file);
  const std::string path = Resolved(given);
  for (const std::string& name :
       {path, Resolved(ParseRotatedName(given).live), ParseRotatedName(path).live}) {
    if (const auto found = by_path_.find(name); found != by_path_.end()) return found->second;
  }
  const auto found = rotations_.find(path);
  return found != rotations_.end() ? found->second : nullptr;
}

const InputConfig* InputFinder::For(const std::string& file) const {
  return config_.inputs.size() == 1 ? &config_.inputs.front() : Naming(file);
}

}  // namespace throttlewatch
