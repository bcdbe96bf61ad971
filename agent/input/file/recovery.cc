// Step 4 of a scan: for each lost position, looks for the unknown file that continues it. For
// example, a.log was read to byte 500, grew to 800, and was then copied to a.log.1 and truncated.
// a.log.1 has the same bytes before 500, so it is followed from there, and no line is lost.
//
// The hard case is a log whose every generation begins with the same banner. A position that is not
// yet past the banner fits all the generations, and its bytes cannot say which of them it was in.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/glob.h"
#include "input/file/rotated_name.h"
#include "input/file/scan_steps.h"

namespace throttlewatch {
namespace {

// Says which unknown files are worth comparing with a lost position.
struct CandidateRule {
  std::string_view name;
  bool (*applies)(const UnknownFile&, const Position&);
};

// The likeliest candidates come first.
constexpr auto kCandidateRules = std::to_array<CandidateRule>({
    // The same inode usually means that the file was renamed. But if one is packed and the other is
    // not, or if they belong to different logs, the inode has only been reused.
    {"same inode",
     [](const UnknownFile& file, const Position& lost) {
       return file.info.id == lost.id &&
              HasArchiveSuffix(file.path) == HasArchiveSuffix(lost.path) &&
              (!file.MayBeCopy() || AreOneLog(file.origin, lost.origin));
     }},
    // It was copied or packed, as logrotate does.
    {"same log", [](const UnknownFile& file,
                    const Position& lost) { return AreOneLog(file.origin, lost.origin); }},
    // It was copied to a name that rotation does not give, or moved to another file system.
    {"any file that is not a rotation",
     [](const UnknownFile& file, const Position& /*lost*/) { return !file.MayBeCopy(); }},
});

// Whether a rotation that fits `position` does so only by the banner, and is known to be another
// generation. To follow it would count that generation's lines a second time.
bool IsAnotherGeneration(ScanContext& scan, UnknownFile& file, const Position& position) {
  if (!file.MayBeCopy() || !position.may_be_in_banner() || file.info.version.size == 0) {
    return false;
  }
  // It was last written before the lines that were read. Some tools and file systems round a copy's
  // date down, so a small difference proves nothing.
  constexpr int64_t kDateRoundingNs = 2'000'000'000;
  if (file.info.version.modified_ns + kDateRoundingNs < position.read_modified_ns) return true;

  // It is a copy of another file, which is still there.
  if (MayCopyExistingFile(scan, file)) return true;

  // It is a generation that was counted earlier, in whole or beyond this offset.
  const RetiredFiles& retired = scan.state.retired;
  if (retired.HoldsNothingNew(file) || retired.WasReadBeyond(file, position.cursor.offset))
    return true;

  // It is a copy of a file that this scan has lost, and all its lines were counted from that one.
  return std::ranges::any_of(
      scan.lost_files, [&](const LostFile& lost) { return file.IsEarlierCopyOf(lost.position); });
}

// Whether an open file continues the lost position. If it does not, it may still show that the lost
// file had no unread lines, and then `lost` is updated to say so.
bool Continues(ScanContext& scan, UnknownFile& file, LostFile& lost) {
  if (Fits(lost.position, *file.Open())) {
    if (!IsAnotherGeneration(scan, file, lost.position)) return true;
    // It has the lost file's inode and bytes, so nothing was removed. Step 5 will judge its lines.
    if (file.info.id == lost.position.id) lost.loss = Loss::kNone;
  }
  // This is copytruncate's copy, and it ends before our offset. So we had read all that it holds.
  if (lost.loss != Loss::kNone && file.IsEarlierCopyOf(lost.position)) lost.loss = Loss::kNone;
  return false;
}

// Follows the first candidate that continues the position, and returns whether there was one.
bool Recover(ScanContext& scan, LostFile& lost) {
  const Position& position = lost.position;
  scan.state.activity->Begin(position.input);
  for (const CandidateRule& rule : kCandidateRules) {
    for (UnknownFile& file : scan.unknown_files) {
      if (file.adopted || !rule.applies(file, position)) continue;
      // A position at byte 0 fits any file, so only the inode can identify it.
      if (position.cursor.offset == 0 && file.info.id != position.id) continue;
      if (file.Open() == nullptr) continue;
      if (!Continues(scan, file, lost)) {
        file.Release();
        continue;
      }
      scan.notices(Level::kDebug, fmt::format("{}: continues {} from byte {} (rule: {})", file.path,
                                              position.path, position.cursor.offset, rule.name));
      if (!position.rotated()) scan.unseen_rotations.push_back({position.origin, file.path});
      Follow(scan, file, position);
      return true;
    }
  }
  return false;
}

// Whether the log's files have been renamed, made or removed since this scan listed them.
bool WasRotatedDuringScan(ScanContext& scan, const std::string& origin) {
  const auto has_moved = [&](const UnknownFile& file) {
    if (file.origin != origin) return false;
    const auto info = StatFile(file.path);
    return !info || info->id != file.info.id;
  };
  const auto rotations_among = [&](std::vector<std::string> paths) {
    std::erase_if(paths, [&](const std::string& path) { return !IsRotationOf(path, origin); });
    return paths;
  };
  const std::string folder = FolderOf(origin);
  return std::ranges::any_of(scan.unknown_files, has_moved) ||
         rotations_among(scan.listings[folder]) != rotations_among(ListFolder(folder));
}

void ReportGap(ScanContext& scan, const std::string& message) {
  ++scan.state.gaps;
  scan.notices(Level::kWarning, message);
}

// For a position that no file continues.
void PostponeOrRetire(ScanContext& scan, const LostFile& lost) {
  const Position& position = lost.position;
  if (lost.loss == Loss::kPossible) {
    // A scan in the middle of a rotation can miss a file that is there, so the next one tries
    // again.
    if (scan.state.files.Find(position.id) == nullptr &&
        WasRotatedDuringScan(scan, position.origin)) {
      scan.state.files.AddUnconfirmed(position, NameOfUnmatched(scan, position))
          .MarkChanged(scan.now);
      scan.postponed_origins.insert(position.origin);
      return;
    }
    ReportGap(scan, fmt::format("{} was truncated or removed, and no copy of it is beside it; any "
                                "lines after byte {} are lost",
                                position.path, position.cursor.offset));
  }
  scan.state.retired.Retire(position);
}

// If a.log has become a.log.3 since the agent last looked, then a.log.2 and a.log.1 were written in
// that time too. If one of them is not there, its lines are lost.
void ReportMissingGeneration(ScanContext& scan, const UnseenRotation& rotation) {
  const int number = ParseRotatedName(rotation.path).number.value_or(0);
  if (number < 2) return;
  std::set<int> present;
  for (const std::string& path : ListFolder(FolderOf(rotation.origin))) {
    if (IsRotationOf(path, rotation.origin)) {
      present.insert(ParseRotatedName(path).number.value_or(0));
    }
  }
  for (int newer = 1; newer < number; ++newer) {
    if (present.contains(newer)) continue;
    return ReportGap(
        scan, fmt::format("rotation {} of {} is gone; its lines are lost", newer, rotation.origin));
  }
}

}  // namespace

void RecoverLostFiles(ScanContext& scan) {
  // The highest offsets choose first, or a position in a banner could take another position's file.
  std::stable_sort(scan.lost_files.begin(), scan.lost_files.end(),
                   [](const LostFile& a, const LostFile& b) {
                     return a.position.cursor.offset > b.position.cursor.offset;
                   });
  std::vector<const LostFile*> not_found;
  for (LostFile& lost : scan.lost_files) {
    if (!Recover(scan, lost)) not_found.push_back(&lost);
  }
  for (const LostFile* lost : not_found) PostponeOrRetire(scan, *lost);
  for (const UnseenRotation& rotation : scan.unseen_rotations) {
    ReportMissingGeneration(scan, rotation);
  }
}

}  // namespace throttlewatch
