#include "offline/check/key_usage.h"

#include <algorithm>
#include <bit>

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

// The field under which a key is listed. A message is only used to name the event, and a logger,
// unit or tag to name the service.
Field ShownAs(Field field) {
  if (field == Field::kMessage) return Field::kEvent;
  return field > Field::kLevel ? Field::kService : field;
}

Field FieldOf(HeaderRole role) {
  switch (role) {
    case HeaderRole::kLimit:
    case HeaderRole::kPolicy:
      return Field::kLimit;
    case HeaderRole::kRemaining:
    case HeaderRole::kUsedOfSize:
    case HeaderRole::kRemainingByPolicy:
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

bool KeyUsage::Note(const Event& event, const Fields& fields) {
  bool has_new_key = false;
  for (FieldSet left = fields.present(); left != 0; left &= left - 1) {
    const auto field = static_cast<Field>(std::countr_zero(left));
    if (!fields.WasUsed(field)) continue;
    auto& noted = noted_[static_cast<size_t>(field)];
    const Key* key = fields[field].key;
    if (!noted.empty() && noted.front() == key) continue;
    if (!IsUnnoted(noted, key)) continue;
    noted.push_back(key);
    has_new_key = true;
    Add(ShownAs(field), *key);
  }
  for (const FieldValue& header : fields.headers) {
    if (!IsUnnoted(noted_headers_, header.key)) continue;
    const Field field = FieldOf(header.key->header->role);
    if (field == Field::kRetryAfter ? !Known(event.retry_after_seconds) : event.quotas.empty()) {
      continue;
    }
    noted_headers_.push_back(header.key);
    if (field != Field::kNone) Add(field, *header.key);
  }
  return has_new_key;
}

void KeyUsage::Add(Field field, const Key& key) {
  const bool known = std::any_of(uses_.begin(), uses_.end(), [&](const KeyUse& use) {
    return use.field == field && use.key == key.path;
  });
  if (known || uses_.size() >= kMostKeyUses) return;
  // All the values taken from an error's text share one key, whose unit applies only to the wait.
  const bool is_span = field == Field::kDuration || field == Field::kRetryAfter;
  uses_.push_back({field, key.path, is_span ? key.unit_seconds : 0});
}

std::vector<KeyUse> KeyUsage::Take() {
  std::sort(uses_.begin(), uses_.end(), [](const KeyUse& a, const KeyUse& b) {
    return std::tie(a.field, a.key) < std::tie(b.field, b.key);
  });
  return std::move(uses_);
}

}  // namespace throttlewatch
