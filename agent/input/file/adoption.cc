// Step 5 of a scan: decides what each remaining unknown file is, and acts on that. This file
// gathers the facts and carries out the decision. The rules themselves are in identity_rules.cc.

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cerrno>

#include "input/file/rotated_name.h"
#include "input/file/scan_steps.h"

namespace throttlewatch {
namespace {

// Whether the file's lines were written before the agent began to follow its input. Such lines are
// not traffic, and must not raise alerts.
bool IsHistory(const ScanContext& scan, const UnknownFile& file, bool is_first_scan) {
  // --from-start is for the files that the user named, and not for rotations that lie beside them.
  if (is_first_scan) return !scan.options.from_start || !file.matched_by_glob();

  const TailerState& state = scan.state;
  const auto inherited = state.inherited_since_ns.find(file.origin);
  const int64_t followed_since_ns = inherited != state.inherited_since_ns.end()
                                        ? inherited->second
                                        : state.followed_since_ns.at(file.input);
  const int64_t modified_ns = file.info.version.modified_ns;
  if (file.MayBeCopy())
    return modified_ns < std::max(followed_since_ns, state.retired.horizon_ns());

  // After the clock has been set back, a log that is being written now would seem to be history.
  constexpr int64_t kJustNowNs = 60'000'000'000;
  const int64_t clock_ns = scan.options.file_clock_ns();
  if (clock_ns < followed_since_ns && clock_ns - modified_ns < kJustNowNs) return false;
  return modified_ns < followed_since_ns;
}

NameAndDateFacts LookAtNameAndDate(const ScanContext& scan, const UnknownFile& file) {
  const bool is_first_scan = scan.result.new_inputs.contains(file.input) &&
                             !scan.state.inherited_since_ns.contains(file.origin);
  NameAndDateFacts facts{.matched_by_glob = file.matched_by_glob(),
                         .has_archive_name = HasArchiveSuffix(file.path),
                         .is_first_scan = is_first_scan,
                         .is_history = IsHistory(scan, file, is_first_scan)};
  // This searches two long lists, which is not worth doing for each old archive in each scan.
  if (!DecideByNameAndDate(facts)) {
    facts.is_unchanged_since_judged = scan.state.retired.HasUnchanged(file);
  }
  return facts;
}

// Whether a followed file at the same path has been deleted, and this one begins with all its text.
bool RewritesDeletedFile(ScanContext& scan, UnknownFile& file) {
  FollowedFile* old = scan.state.files.FindByPath(file.path);
  if (old == nullptr || !old->last_seen.deleted || old->file() == nullptr) return false;
  Position end_of_old = old->position();
  end_of_old.cursor.offset = old->file()->Stat().version.size;
  Fingerprint(end_of_old, *old->file());
  return end_of_old.cursor.offset > 0 && Fits(end_of_old, *file.Open());
}

// What opening the file showed.
struct Examination {
  ContentFacts facts;
  const Position* continued = nullptr;  // the retired position, for kContinuesRetiredFile
};

// The first likeness that holds is the answer. The later checks may have to unpack a whole archive.
Likeness CompareWithKnownFiles(ScanContext& scan, UnknownFile& file, bool is_first_scan,
                               const Position*& continued) {
  if (file.MayBeCopy() || IsArchive(file.Open()->packing())) {
    if (file.Head().empty()) return Likeness::kEmptyRotation;
    if (MayCopyExistingFile(scan, file)) return Likeness::kCopyOfExistingFile;
    if (scan.state.retired.HoldsNothingNew(file)) return Likeness::kNothingNew;
  }
  // A new input starts where its options say, whatever an earlier input had read of the file.
  if (is_first_scan) return Likeness::kUnrelated;
  if (RewritesDeletedFile(scan, file)) return Likeness::kRewriteOfDeletedFile;
  continued = scan.state.retired.FindContinuedBy(file);
  return continued != nullptr ? Likeness::kContinuesRetiredFile : Likeness::kUnrelated;
}

Examination Examine(ScanContext& scan, UnknownFile& file, bool is_first_scan) {
  if (file.Open() == nullptr) return {{.open_error = errno}};
  const Packing packing = file.Open()->packing();
  if (packing == Packing::kOther) return {{.is_unreadable_archive = true}};
  Examination found{{.is_readable_archive = IsArchive(packing)}};
  found.facts.likeness = CompareWithKnownFiles(scan, file, is_first_scan, found.continued);
  return found;
}

void RememberSkipped(ScanContext& scan, const UnknownFile& file, std::string_view head,
                     RetiredFiles::Reason reason) {
  scan.state.retired.RememberSkipped(file, head, reason);
  ++scan.state.revision;
}

void CarryOut(ScanContext& scan, UnknownFile& file, Adoption adoption,
              const NameAndDateFacts& facts, const Examination& content) {
  using enum Adoption;
  using Reason = RetiredFiles::Reason;
  TailerState& state = scan.state;
  // At start-up, the tailer logs one line for each input instead of one for each file.
  const Level level = facts.is_first_scan ? Level::kDebug : Level::kInfo;
  switch (adoption) {
    case kLeaveAlone:
      break;
    case kReportUnreadable:
      scan.result.problems.insert(
          {file.input, DescribeReadError(file.path, content.facts.open_error)});
      break;
    case kWaitForText:
      scan.result.awaiting_text.insert(file.path);
      break;
    case kWaitUntilOriginalIsGone:
      state.searches[file.origin] = {file.input};
      break;
    case kRememberAsUnreadableArchive:
      scan.notices(Level::kInfo,
                   fmt::format("skipping {}: only gzip and zstd archives can be read", file.path));
      RememberSkipped(scan, file, {}, Reason::kCopyOrUnreadable);
      break;
    case kRememberAsHistory:
      RememberSkipped(scan, file, file.Head(), Reason::kHistory);
      break;
    case kRememberAsCopy:
      RememberSkipped(scan, file, file.Head(), Reason::kCopyOrUnreadable);
      break;
    case kFollowFromDeletedFilesOffset:
      Follow(scan, file, state.files.Remove(*state.files.FindByPath(file.path)));
      break;
    case kFollowFromRetiredOffset:
      Follow(scan, file, state.retired.Take(*content.continued));
      break;
    case kFollowFromEnd:
      Follow(scan, file, {}).SkipHistory(scan.options.max_line_bytes);
      scan.notices(level, fmt::format("following {} from its end", file.path));
      break;
    case kFollowFromStart:
      Follow(scan, file, {});
      scan.notices(level, fmt::format("following {} from its start", file.path));
      break;
  }
}

bool NeedsDecision(const ScanContext& scan, const UnknownFile& file) {
  // If step 4 has postponed a lost position, any file of that log may turn out to continue it, so
  // they all wait for the next scan. So does a file that has been given that position's inode.
  const bool is_postponed = scan.postponed_origins.contains(file.origin) ||
                            scan.state.files.Find(file.info.id) != nullptr;
  return !file.adopted && !is_postponed && file.found_by != UnknownFile::FoundBy::kLostLogNearby;
}

}  // namespace

void AdoptUnknownFiles(ScanContext& scan) {
  const auto earlier_rules = std::exchange(scan.state.last_adoption_rules, {});
  for (UnknownFile& file : scan.unknown_files) {
    if (!NeedsDecision(scan, file)) continue;
    scan.state.activity->Begin(file.input);

    const NameAndDateFacts facts = LookAtNameAndDate(scan, file);
    Examination content;
    std::optional<Decision<Adoption>> decision = DecideByNameAndDate(facts);
    if (!decision) {
      content = Examine(scan, file, facts.is_first_scan);
      decision = DecideByContent(facts, content.facts);
    }

    scan.state.last_adoption_rules[file.info.id] = decision->rule;
    const auto earlier = earlier_rules.find(file.info.id);
    if (earlier == earlier_rules.end() || earlier->second != decision->rule) {
      scan.notices(Level::kDebug, fmt::format("{}: found (rule: {})", file.path, decision->rule));
    }

    CarryOut(scan, file, decision->outcome, facts, content);
    file.Release();  // so that only one unknown file is open at a time
  }
}

std::string NameOfUnmatched(const ScanContext& scan, const Position& position) {
  std::string live_name;
  if (const FollowedFile* live = scan.state.files.FindByPath(position.origin)) {
    live_name = live->matched_name;
  }
  for (const UnknownFile& file : scan.unknown_files) {
    if (file.matched_by_glob() && file.path == position.origin) live_name = file.matched_name;
  }
  return LinkOrOwnPath(position, live_name);
}

FollowedFile& Follow(ScanContext& scan, UnknownFile& file, Position position) {
  assert(!file.adopted);
  file.adopted = true;
  // A file that was found only as the continuation of a lost one has no input or log of its own,
  // and keeps the position's. Any other file has its own.
  if (file.found_by != UnknownFile::FoundBy::kLostLogNearby) {
    position.input = file.input;
    position.origin = file.origin;
  }
  position.path = file.path;
  position.id = file.info.id;
  position.version = {};  // no version of this file has been read to its end
  position.deleted = false;

  const bool is_matched = file.matched_by_glob();
  const std::string name = is_matched ? file.matched_name : NameOfUnmatched(scan, position);
  FollowedFile& followed = scan.state.files.Add(std::move(position), name, file.Release());
  followed.state = is_matched ? FollowedFile::State::kMatched : FollowedFile::State::kUnmatched;
  followed.matched_name = file.matched_name;
  followed.last_seen = file.info;
  followed.MarkChanged(scan.now);
  ++scan.state.revision;
  return followed;
}

bool MayCopyExistingFile(ScanContext& scan, UnknownFile& file) {
  // While a.log.1 is still there, gzip may not have finished writing a.log.1.gz.
  if (HasArchiveSuffix(file.path) && StatFile(file.path.substr(0, file.path.rfind('.'))))
    return true;

  for (FollowedFile* followed : scan.state.files.All()) {
    const Position& position = followed->position();
    if (!AreOneLog(position.origin, file.origin)) continue;
    LogFile* original = scan.state.files.Open(*followed);
    // If the followed file was removed or truncated after step 2 looked at it, this may be its
    // copy. The next scan will lose it, and then recover it from here.
    if (original == nullptr) {
      if (errno == ENOENT) return true;
      continue;
    }
    if (original->Head(kHeadBytes).starts_with(file.Head())) return true;
    const bool was_truncated = original->packing() == Packing::kPlain && !Fits(position, *original);
    if (was_truncated) return true;
  }
  return false;
}

}  // namespace throttlewatch
