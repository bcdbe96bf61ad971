#include "decode/key_table.h"

#include <algorithm>
#include <cassert>

#include "common/hash.h"
#include "common/text.h"
#include "common/time.h"

namespace throttlewatch {
namespace {

constexpr size_t kLongestPath = 128;
constexpr int kMaxContainers = 4;
constexpr int kRanksPerContainer = 1024;
// Below every row of the table, because a name with a unit needs no guess. 0 is for the config.
constexpr uint16_t kRankWithUnit = 1;
// What a line says itself wins over what its error object says.
constexpr uint16_t kRankInError = UINT16_MAX;

std::vector<std::string> FoldAll(std::span<const std::string_view> names) {
  std::vector<std::string> folded;
  for (const std::string_view name : names) folded.push_back(Fold(name));
  return folded;
}

bool IsProperPrefix(std::string_view prefix, std::string_view of) {
  return of.size() > prefix.size() && of.starts_with(prefix);
}

}  // namespace

bool IsDerivedName(std::string_view name) {
  return name == "service" || name == "api" || name == "host" || name == "path" || name == "status";
}

KeyTable::KeyTable(const DecodeOptions& options)
    : containers_(FoldAll(Containers())),
      header_prefixes_(FoldAll(HeaderPrefixes())),
      units_(options.units) {
  Forget();
  for (const Spelling& row : Spellings()) spellings_.emplace(Fold(row.key), &row);
  for (const auto& [name, key] : options.fields) {
    configured_.emplace_back(Fold(key), ConfigurableField(name).value());
  }
}

ExtraKey KeyTable::Watch(std::string_view dotted_key) {
  const std::string folded = Fold(dotted_key);
  auto known = std::find(extra_keys_.begin(), extra_keys_.end(), folded);
  if (known == extra_keys_.end()) known = extra_keys_.insert(known, folded);
  assert(extra_keys_.size() <= kMaxExtraKeys);
  return static_cast<ExtraKey>(known - extra_keys_.begin());
}

[[gnu::noinline]] const Key& KeyTable::LookUp(const Key& parent, std::string_view raw) {
  const uint64_t hash = Hash(raw, reinterpret_cast<uintptr_t>(&parent));
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return *known->second;
  if (parent.path.size() + raw.size() > kLongestPath) return unknown_;

  Key key = Resolve(parent, raw.substr(0, raw.rfind('"')));
  key.wanted = key.field != Field::kNone || key.has_children || key.header || key.traits != 0 ||
               key.is_error || key.extras[0] != kNoExtraKey;
  // Only a line with thousands of keys comes here with the table full.
  if (keys_.size() >= (key.wanted ? 4 : 2) * kMaxRemembered) return unknown_;
  key.raw = raw;
  key.size = static_cast<uint32_t>(raw.size());
  const size_t head_bytes = std::min(raw.size(), sizeof key.head);
  std::memcpy(key.head.data(), raw.data(), head_bytes);
  std::memset(key.mask.data(), 0xFF, head_bytes);
  key.followers = key.first_children = unknown_.followers;
  return *(by_hash_[hash] = &keys_.emplace_back(std::move(key)));
}

void KeyTable::Forget() {
  by_hash_.clear();
  keys_.clear();
  root_.first_children = unknown_.followers = {&unknown_, &unknown_};
}

Key KeyTable::Resolve(const Key& parent, std::string_view spelt) const {
  Key key;
  key.containers = parent.containers;
  key.name = parent.name;
  key.error_scope = ErrorScope::kElsewhere;
  key.path = parent.path.empty() ? std::string(spelt) : parent.path + "." + std::string(spelt);
  if (Fold(spelt).empty()) return key;
  key.error_scope = parent.error_scope;
  const auto enter_container = [&key] {
    key.name.clear();
    ++key.containers;
    key.error_scope = ErrorScope::kMayHoldErrors;
  };
  if ((parent.traits & kMayHoldJson) != 0 && key.containers < kMaxContainers) enter_container();
  const bool whole_name = key.name.empty();
  std::string member;
  while (!spelt.empty()) {
    member = Fold(TakeUntil(spelt, '.'));
    key.name += member;
    key.error_scope = ScopeOfMember(key.error_scope, member);
    if (key.containers < kMaxContainers &&
        std::find(containers_.begin(), containers_.end(), key.name) != containers_.end()) {
      enter_container();
    }
  }
  if (key.name.empty()) {
    key.has_children = true;
  } else {
    MatchSpelling(key, whole_name);
    MatchHeader(key);
    MatchError(key, member);
  }
  MatchOptions(key);
  return key;
}

// A unit is read only from a key's own name: loguru's `elapsed: {seconds: 5}` is its uptime.
void KeyTable::MatchSpelling(Key& key, bool whole_name) const {
  const auto after = spellings_.upper_bound(key.name);
  key.has_children = after != spellings_.end() && after->first.starts_with(key.name);

  const std::string_view name = key.name;
  for (size_t size = name.size(); size > 0 && (whole_name || size == name.size()); --size) {
    const auto match = spellings_.find(name.substr(0, size));
    if (match == spellings_.end()) continue;
    const Spelling& row = *match->second;
    if ((row.traits & kTopLevelOnly) != 0 && key.containers > 0) return;

    std::string_view suffix = name.substr(size);
    if (suffix.size() > 2 && suffix.starts_with("in")) suffix.remove_prefix(2);
    const auto named_unit = (row.traits & kTakesUnit) != 0 ? UnitSeconds(suffix) : std::nullopt;
    if (!suffix.empty() && !named_unit) continue;

    const auto rank = named_unit ? kRankWithUnit : kRankWithUnit + 1 + (&row - Spellings().data());
    key.field = row.field;
    key.traits = row.traits;
    key.has_children = key.has_children || (row.traits & kMayHoldJson) != 0;
    key.rank = static_cast<uint16_t>(key.containers * kRanksPerContainer + static_cast<int>(rank));
    key.unit_seconds = named_unit.value_or(row.unit_seconds);
    return;
  }
}

void KeyTable::MatchHeader(Key& key) const {
  const std::string_view name = key.name;
  for (const std::string& prefix : header_prefixes_) {
    key.has_children = key.has_children || prefix.starts_with(name);
    if (key.field != Field::kNone || key.header || !IsProperPrefix(prefix, name)) continue;
    const std::string_view header = name.substr(prefix.size());
    key.header = FindHeaderRule(header);
    if (header == "xrequestid" || header == "requestid") {
      key.field = Field::kRequestId;
      key.traits = kProviderId;
      key.rank = UINT16_MAX;
    }
  }
  // Loggers also put headers, or an object such as `rateLimit`, among their own fields.
  if (key.field == Field::kNone && !key.header && name != "date") key.header = FindHeaderRule(name);
  if (key.header && key.header->role == HeaderRole::kCombined) key.has_children = true;
}

// `member` is the last part of the key's path, folded.
void KeyTable::MatchError(Key& key, std::string_view member) {
  // Node's errors put their code beside the line's other fields when they are logged as the line.
  key.is_error = key.error_scope == ErrorScope::kInError || key.name == "code";
  key.has_children = key.has_children || key.error_scope != ErrorScope::kElsewhere;
  if (key.error_scope != ErrorScope::kInError || key.field != Field::kNone) return;
  if (IsStatusOfError(member)) key.field = Field::kStatus;
  if (IsWaitOfError(member)) key.field = Field::kRetryAfter;
  key.traits |= kInError;
  key.rank = kRankInError;
}

void KeyTable::MatchOptions(Key& key) const {
  const std::string from_top = Fold(key.path);
  const auto is = [&](const std::string& wanted) {
    key.has_children =
        key.has_children || IsProperPrefix(from_top, wanted) || IsProperPrefix(key.name, wanted);
    return wanted == from_top || wanted == key.name;
  };
  for (const auto& [wanted, field] : configured_) {
    if (!is(wanted)) continue;
    if (key.field != field) key.unit_seconds = 0;
    key.field = field;
    key.rank = 0;
    key.traits &= kMayHoldJson | kNative;
    if (field == Field::kUpstreamStatus) key.traits |= kEveryAttempt | kProxyVerdict | kProxyKey;
    key.is_error = field == Field::kError;
    key.header.reset();
  }
  auto* free_place = key.extras.begin();
  for (size_t i = 0; i < extra_keys_.size(); ++i) {
    if (is(extra_keys_[i])) *free_place++ = static_cast<ExtraKey>(i);
  }
  if (key.field == Field::kNone || key.rank % kRanksPerContainer == kRankWithUnit) return;
  if (const auto unit = units_.find(std::string(FieldName(key.field))); unit != units_.end()) {
    key.unit_seconds = unit->second;
  }
}

}  // namespace throttlewatch
