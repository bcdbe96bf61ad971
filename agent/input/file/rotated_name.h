// Which names rotation gives a log. No state.
#pragma once

#include <optional>
#include <string>

namespace throttlewatch {

struct RotatedName {
  std::string live;           // a.log, for a.log.2.gz, a.log-20270102 or a-2027-01-02.log
  std::optional<int> number;  // 2, for a.log.2.gz
};

// `live` is `path` itself if that is not a name that rotation gives.
RotatedName ParseRotatedName(const std::string& path);

// Whether rotating the log at `origin` could have made `path`.
bool IsRotationOf(const std::string& path, const std::string& origin);

// Whether two origins may be one log. A rotation that is met with no live file is its own origin.
bool AreOneLog(const std::string& a, const std::string& b);

bool HasArchiveSuffix(std::string_view path);

}  // namespace throttlewatch
