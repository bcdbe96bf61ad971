#include "input/file/rotated_name.h"

#include <algorithm>
#include <array>

#include "common/number.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

// Where a run of digits and date punctuation at the end of `name` begins, with its separator.
size_t StartOfDateOrNumber(std::string_view name) {
  if (name.empty() || !IsDigit(name.back())) return std::string_view::npos;
  size_t start = std::string_view::npos;
  for (size_t at = name.size() - 1; at > 0; --at) {
    const char c = name[at];
    if (c == '.' || c == '-' || c == '_') {
      start = at;
    } else if (!IsDigit(c) && c != ':' && !(c == 'T' && IsDigit(name[at - 1]))) {
      break;
    }
  }
  return start;
}

}  // namespace

RotatedName ParseRotatedName(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::string_view name = std::string_view(path).substr(folder.size());
  if (name.ends_with(".tmp")) name.remove_suffix(4);
  if (HasArchiveSuffix(name)) name = name.substr(0, name.rfind('.'));
  for (const std::string_view suffix : {".old", ".bak", "~"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  const auto number_in = [](std::string_view mark) -> std::optional<int> {
    const double number = mark.starts_with('.') ? ParseAmount(mark.substr(1)) : kUnknown;
    return number < 1000 ? std::optional(static_cast<int>(number)) : std::nullopt;
  };
  if (const size_t mark = StartOfDateOrNumber(name); mark != std::string_view::npos) {
    return {folder + std::string(name.substr(0, mark)), number_in(name.substr(mark))};
  }
  // Before the extension, "worker-2" is another worker; only a date or ".2" is a rotation.
  const std::string_view stem = name.substr(0, name.rfind('.'));
  if (const size_t mark = StartOfDateOrNumber(stem); mark != std::string_view::npos) {
    constexpr size_t kShortestDate = 9;
    if (stem[mark] == '.' || stem.size() - mark >= kShortestDate) {
      return {folder + std::string(stem.substr(0, mark)) + std::string(name.substr(stem.size())),
              number_in(stem.substr(mark))};
    }
  }
  return {folder + std::string(name), std::nullopt};
}

bool IsRotationOf(const std::string& path, const std::string& origin) {
  if (path == origin) return false;
  const std::string live = ParseRotatedName(path).live;
  // The origin may itself look rotated, as "api.8080" does.
  return live == origin || (path.starts_with(origin) && !IsDigit(path[origin.size()]) &&
                            live == ParseRotatedName(origin).live);
}

bool AreOneLog(const std::string& a, const std::string& b) {
  return a == b || ParseRotatedName(a).live == ParseRotatedName(b).live;
}

bool HasArchiveSuffix(std::string_view path) {
  static constexpr std::array kSuffixes = {".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip"};
  return std::any_of(kSuffixes.begin(), kSuffixes.end(),
                     [path](const char* suffix) { return path.ends_with(suffix); });
}

}  // namespace throttlewatch
