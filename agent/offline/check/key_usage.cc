#include "offline/check/key_usage.h"

#include <algorithm>
#include <bit>

#include "decode/values.h"

namespace throttlewatch {
namespace {

constexpr size_t kMostKeyUses = 128;

// Whether `key` is new to `noted`, and there is room for it.
template <typename Keys>
bool IsUnnoted(const Keys& noted, const Key* key) {
  for (const Key* known : noted) {
    if (known == key) return false;
  }
  return noted.size() < noted.capacity();
}

bool WasUsed(Field field, const Event& event, const Fields& fields) {
  using enum Field;
  const std::string_view text = fields[field].text;
  const bool is_look_up = event.kind == Kind::kCacheHit || event.kind == Kind::kCacheMiss;
  const bool has_api = !is_look_up && event.kind != Kind::kQueueBacklog;
  switch (field) {
    case kEvent:
      return ParseKind(text) != Kind::kNone;
    case kMessage:
      // With neither an event nor a status beside it, only its words can have made the event.
      return !fields.Has(kEvent) &&
             (!fields.HasAny(kStatus, kUpstreamStatus) || ParseKind(text) != Kind::kNone);
    case kService:
    case kLoggerName:
    case kUnit:
    case kTag:
      return event.service.data() == Trim(text).data();
    case kApi:
      return has_api;
    case kUrl:
      return has_api && !fields.Has(kApi);
    case kHost:
      return has_api && !fields.HasAny(kApi, kUrl) && fields.Has(kPath);
    case kPath:
      return has_api && !fields.HasAny(kApi, kUrl);
    case kStatus:
      return !fields.Has(kUpstreamStatus) && event.status != 0 && ParseStatus(text) != 0;
    case kUpstreamStatus:
    case kAttempt:
    case kRetryCount:
    case kBatchSize:
      return event.IsAttempt();
    case kDuration:
      return Known(event.duration_seconds);
    case kRetryAfter:
      return Known(event.retry_after_seconds);
    case kLimit:
    case kRemaining:
    case kReset:
    case kDimension:
      return !event.quotas.empty();
    case kQueue:
    case kDepth:
      return event.kind == Kind::kQueueBacklog;
    case kCache:
      return is_look_up;
    case kTime:
    case kRequestId:
    case kEventCount:
      return true;
    default:
      return false;
  }
}

Field FieldOf(HeaderRole role) {
  switch (role) {
    case HeaderRole::kLimit:
    case HeaderRole::kPolicy:
      return Field::kLimit;
    case HeaderRole::kRemaining:
    case HeaderRole::kUsedOfSize:
    case HeaderRole::kCombined:
      return Field::kRemaining;
    case HeaderRole::kReset:
    case HeaderRole::kResetAfter:
      return Field::kReset;
    case HeaderRole::kDimension:
      return Field::kDimension;
    case HeaderRole::kRetryAfter:
    case HeaderRole::kRetryAfterMs:
      return Field::kRetryAfter;
    default:
      return Field::kNone;
  }
}

}  // namespace

void KeyUsage::StartLog() {
  for (auto& keys : noted_) keys.clear();
  noted_headers_.clear();
}

void KeyUsage::Note(const Event& event, const Fields& fields) {
  // Nearly every line has a `level`, which gives no value.
  constexpr uint32_t kLevelBit = 1U << static_cast<unsigned>(Field::kLevel);
  for (uint32_t left = fields.present() & ~kLevelBit; left != 0; left &= left - 1) {
    const auto field = static_cast<Field>(std::countr_zero(left));
    auto& noted = noted_[static_cast<size_t>(field)];
    const Key* key = fields[field].key;
    if (!noted.empty() && noted.front() == key) continue;
    if (!IsUnnoted(noted, key) || !WasUsed(field, event, fields)) continue;
    noted.push_back(key);
    // The keys that only say what kind of line this is are used only to name its service.
    Add(field == Field::kMessage  ? Field::kEvent
        : field > Field::kMessage ? Field::kService
                                  : field,
        *key);
  }
  for (const Value& header : fields.headers) {
    if (!IsUnnoted(noted_headers_, header.key)) continue;
    const Field field = FieldOf(header.key->header->role);
    if (field == Field::kRetryAfter ? !Known(event.retry_after_seconds) : event.quotas.empty()) {
      continue;
    }
    noted_headers_.push_back(header.key);
    if (field != Field::kNone) Add(field, *header.key);
  }
}

void KeyUsage::Add(Field field, const Key& key) {
  const bool known = std::any_of(uses_.begin(), uses_.end(), [&](const KeyUse& use) {
    return use.field == field && use.key == key.path;
  });
  if (!known && uses_.size() < kMostKeyUses) uses_.push_back({field, key.path, key.unit_seconds});
}

std::vector<KeyUse> KeyUsage::Take() {
  std::sort(uses_.begin(), uses_.end(), [](const KeyUse& a, const KeyUse& b) {
    return std::tie(a.field, a.key) < std::tie(b.field, b.key);
  });
  return std::move(uses_);
}

}  // namespace throttlewatch
