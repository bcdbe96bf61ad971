#include "input/file/adoption.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <tuple>

#include "common/glob.h"
#include "input/file/rotated_name.h"

namespace throttlewatch {
namespace {

class Adopter {
 public:
  Adopter(const TailerOptions& options, Followed& followed, Finds& finds, ScanReport& report,
          const NoticeSink& notices, Time now)
      : options_(options),
        followed_(followed),
        finds_(finds),
        report_(report),
        notices_(notices),
        now_(now) {}

  void Run() {
    NameOrigins();
    // Originals before their copies and archives.
    finds_.strangers.sort([](const Stranger& a, const Stranger& b) { return Order(a) < Order(b); });
    // The furthest first, because a position that is only past a banner fits every generation.
    std::stable_sort(finds_.lost.begin(), finds_.lost.end(), [](const Lost& a, const Lost& b) {
      return a.position.cursor.offset > b.position.cursor.offset;
    });
    std::vector<const Lost*> missing;
    for (Lost& lost : finds_.lost) {
      if (!Recover(lost)) missing.push_back(&lost);
    }
    for (const Lost* lost : missing) PostponeOrRetire(*lost);
    for (Stranger& stranger : finds_.strangers) {
      const bool postponed =
          postponed_.contains(stranger.origin) || followed_.files.Find(stranger.info.id) != nullptr;
      if (!stranger.claimed && !stranger.only_if_it_fits && !postponed) Decide(stranger);
      stranger.Release();
    }
    for (const auto& [origin, path] : finds_.just_rotated) CheckGenerations(origin, path);
  }

 private:
  static std::tuple<bool, bool, uint64_t> Order(const Stranger& stranger) {
    return {stranger.origin != stranger.path, HasArchiveSuffix(stranger.path),
            ~stranger.info.version.size};
  }

  // A matched file with a rotation's name belongs to the log of that name, if there is one.
  void NameOrigins() {
    std::set<std::string> origins;
    for (const Entry* entry : followed_.files.All()) origins.insert(entry->position().origin);
    for (const Lost& lost : finds_.lost) origins.insert(lost.position.origin);
    for (const Stranger& stranger : finds_.strangers) origins.insert(stranger.origin);
    for (Stranger& stranger : finds_.strangers) {
      if (stranger.name.empty()) continue;
      const std::string live = ParseRotatedName(stranger.path).live;
      const auto before = origins.lower_bound(stranger.path);
      if (origins.contains(live)) {
        stranger.origin = live;
      } else if (before != origins.begin() && IsRotationOf(stranger.path, *std::prev(before))) {
        stranger.origin = *std::prev(before);
      }
    }
  }

  // Looks for the file that goes on from a lost position: its own inode, then the log's other
  // files, then any that is not another log's rotation.
  bool Recover(Lost& lost) {
    using Tier = bool (*)(const Stranger&, const Position&);
    static constexpr std::array<Tier, 3> kTiers = {
        [](const Stranger& s, const Position& p) {
          return s.info.id == p.id && HasArchiveSuffix(s.path) == HasArchiveSuffix(p.path) &&
                 (!s.MayBeCopy() || AreOneLog(s.origin, p.origin));
        },
        [](const Stranger& s, const Position& p) { return AreOneLog(s.origin, p.origin); },
        [](const Stranger& s, const Position&) { return !s.MayBeCopy(); }};
    const Position& position = lost.position;
    followed_.activity->Begin(position.input);
    for (const Tier in_tier : kTiers) {
      for (Stranger& stranger : finds_.strangers) {
        if (stranger.claimed || !in_tier(stranger, position)) continue;
        if (position.cursor.offset == 0 && stranger.info.id != position.id) continue;
        if (stranger.Open() == nullptr) continue;
        if (Fits(position, *stranger.Open())) {
          if (!IsAccountedFor(stranger, position)) {
            if (!position.rotated())
              finds_.just_rotated.emplace_back(position.origin, stranger.path);
            Follow(stranger, position);
            return true;
          }
          lost.complete = lost.complete || stranger.info.id == position.id;
        }
        lost.complete = lost.complete || IsEarlierCopy(stranger, position);
        stranger.Release();
      }
    }
    return false;
  }

  // Whether a file that fits `position` does so only by its banner, and is known as something else.
  bool IsAccountedFor(Stranger& stranger, const Position& position) {
    if (!stranger.MayBeCopy() || !position.in_head() || stranger.info.version.size == 0)
      return false;
    // Some tools round a copy's date down.
    constexpr int64_t kRoundingNs = 2'000'000'000;
    const auto copied = [&](const Lost& other) { return IsEarlierCopy(stranger, other.position); };
    return stranger.info.version.modified_ns + kRoundingNs < position.read_modified_ns ||
           ShadowsAnotherFile(stranger) || followed_.ledger.IsCopy(stranger) ||
           followed_.ledger.WasReadBeyond(stranger, position.cursor.offset) ||
           std::any_of(finds_.lost.begin(), finds_.lost.end(), copied);
  }

  // A scan in the middle of a rotation can miss a file that is there. The next one looks again.
  void PostponeOrRetire(const Lost& lost) {
    const Position& position = lost.position;
    if (!lost.complete && followed_.files.Find(position.id) == nullptr &&
        RotatedDuringScan(position.origin)) {
      followed_.files.Add(position, "", nullptr).MarkChanged(now_);
      postponed_.insert(position.origin);
      return;
    }
    if (!lost.complete) {
      NoteGap(fmt::format(
          "{} was truncated or removed, and no copy of it is beside it; any lines after "
          "byte {} are lost",
          position.path, position.cursor.offset));
    }
    followed_.ledger.Retire(position);
  }

  bool RotatedDuringScan(const std::string& origin) {
    const auto moved = [&](const Stranger& stranger) {
      if (stranger.origin != origin) return false;
      const auto info = StatFile(stranger.path);
      return !info || info->id != stranger.info.id;
    };
    const auto rotations = [&](std::vector<std::string> paths) {
      std::erase_if(paths, [&](const std::string& path) { return !IsRotationOf(path, origin); });
      return paths;
    };
    const std::string folder = FolderOf(origin);
    return std::any_of(finds_.strangers.begin(), finds_.strangers.end(), moved) ||
           rotations(finds_.listings[folder]) != rotations(ListFolder(folder));
  }

  void Decide(Stranger& stranger) {
    followed_.activity->Begin(stranger.input);
    Ledger& ledger = followed_.ledger;
    const bool first_look = finds_.new_inputs.contains(stranger.input) &&
                            !followed_.inherited_since_ns.contains(stranger.origin);
    const bool rotated = stranger.MayBeCopy();
    const bool history = IsHistory(stranger, first_look, rotated);
    // Old rotations are only of note while they are plain: gzip may give them a new date.
    if (history && (HasArchiveSuffix(stranger.path) || (stranger.name.empty() && !first_look)))
      return;
    if (ledger.IsSettled(stranger)) return;
    if (stranger.Open() == nullptr) {
      if (errno == ENOENT || (stranger.name.empty() && history)) return;
      report_.problems.insert({stranger.input, DescribeReadError(stranger.path, errno)});
      return;
    }
    const Packing packing = stranger.Open()->packing();
    if (packing == Packing::kOther) {
      notices_(Level::kInfo,
               fmt::format("skipping {}: only gzip and zstd archives can be read", stranger.path));
      return MarkCopy(stranger, {}, false);
    }
    if (rotated || IsArchive(packing)) {
      const std::string& head = stranger.Head();
      if (head.empty()) {
        report_.undecided.insert(stranger.path);
        return;
      }
      if (ShadowsAnotherFile(stranger)) {
        // It is judged once the other is gone: by then it may be all that is left of their lines.
        if (!stranger.input.empty()) followed_.searches[stranger.origin] = {stranger.input};
        return;
      }
      if (history && (stranger.name.empty() || IsArchive(packing)))
        return MarkCopy(stranger, head, true);
      if (ledger.IsCopy(stranger)) return MarkCopy(stranger, head, false);
    }
    if (!first_look) {
      if (ReplacesDeletedFile(stranger)) return;
      if (auto position = ledger.Resume(stranger)) {
        Follow(stranger, *position);
        return;
      }
    }
    Entry& entry = Follow(stranger, {.origin = stranger.origin});
    if (history) entry.SkipHistory(options_.max_line_bytes);
    notices_(first_look ? Level::kDebug : Level::kInfo,
             fmt::format("following {} from its {}", stranger.path, history ? "end" : "start"));
  }

  // Rule 6.
  bool IsHistory(const Stranger& stranger, bool first_look, bool rotated) const {
    if (first_look) return !options_.from_start || stranger.name.empty();
    const auto inherited = followed_.inherited_since_ns.find(stranger.origin);
    const int64_t since = inherited != followed_.inherited_since_ns.end()
                              ? inherited->second
                              : followed_.since_ns.at(stranger.input);
    // After the clock has stepped back, a file that is being written now is dated before `since`.
    constexpr int64_t kJustNowNs = 60'000'000'000;
    const int64_t clock = options_.file_clock_ns();
    if (!rotated && clock < since && clock - stranger.info.version.modified_ns < kJustNowNs)
      return false;
    return stranger.info.version.modified_ns <
           std::max(since, rotated ? followed_.ledger.horizon_ns() : 0);
  }

  // Whether it is a copy or archive of a file that is still there, or cannot be judged just now.
  bool ShadowsAnotherFile(Stranger& stranger) {
    const std::string& path = stranger.path;
    // While a packer's input is there, its output may be unfinished.
    if (HasArchiveSuffix(path) && StatFile(path.substr(0, path.rfind('.')))) return true;
    for (Entry* entry : followed_.files.All()) {
      const Position& position = entry->position();
      if (!AreOneLog(position.origin, stranger.origin)) continue;
      LogFile* file = followed_.files.Open(*entry);
      // It went during this scan, and this may be its archive. The next scan will have lost it.
      if (file == nullptr && errno == ENOENT) return true;
      if (file == nullptr) continue;
      if (file->Head(kHeadBytes).starts_with(stranger.Head())) return true;
      if (file->packing() == Packing::kPlain && !Fits(position, *file)) return true;
    }
    return false;
  }

  // An editor or rsync writes a new file with the old one's lines, and renames it into place.
  bool ReplacesDeletedFile(Stranger& stranger) {
    Entry* old = followed_.files.FindByPath(stranger.path);
    if (old == nullptr || !old->seen.deleted || old->file() == nullptr) return false;
    Position whole = old->position();
    whole.cursor.offset = old->file()->Stat().version.size;
    Fingerprint(whole, *old->file());
    if (whole.cursor.offset == 0 || !Fits(whole, *stranger.Open())) return false;
    Follow(stranger, followed_.files.Remove(*old));
    return true;
  }

  Entry& Follow(Stranger& stranger, Position position) {
    stranger.claimed = true;
    if (!stranger.input.empty()) position.input = stranger.input;
    if (!stranger.only_if_it_fits) position.origin = stranger.origin;
    position.path = stranger.path;
    position.id = stranger.info.id;
    position.version = {};
    position.deleted = false;
    Entry& entry = followed_.files.Add(std::move(position), stranger.name, stranger.Release());
    entry.seen = stranger.info;
    entry.watched = true;
    entry.MarkChanged(now_);
    ++followed_.revision;
    return entry;
  }

  void MarkCopy(const Stranger& stranger, std::string_view head, bool history) {
    followed_.ledger.AddCopy(stranger, head, history);
    ++followed_.revision;
  }

  // A log that became number 3 while nobody watched was followed by 2 and 1.
  void CheckGenerations(const std::string& origin, const std::string& path) {
    const int number = ParseRotatedName(path).number.value_or(0);
    if (number < 2) return;
    std::set<int> later;
    for (const std::string& sibling : ListFolder(FolderOf(origin))) {
      if (IsRotationOf(sibling, origin)) later.insert(ParseRotatedName(sibling).number.value_or(0));
    }
    for (int missing = 1; missing < number; ++missing) {
      if (later.contains(missing)) continue;
      return NoteGap(fmt::format("rotation {} of {} is gone; its lines are lost", missing, origin));
    }
  }

  void NoteGap(const std::string& message) {
    ++followed_.gaps;
    notices_(Level::kWarning, message);
  }

  const TailerOptions& options_;
  Followed& followed_;
  Finds& finds_;
  ScanReport& report_;
  const NoticeSink& notices_;
  Time now_;

  std::set<std::string> postponed_;  // origins that are left to the next scan
};

}  // namespace

void Adopt(const TailerOptions& options, Followed& followed, Finds& finds, ScanReport& report,
           const NoticeSink& notices, Time now) {
  Adopter(options, followed, finds, report, notices, now).Run();
}

}  // namespace throttlewatch
