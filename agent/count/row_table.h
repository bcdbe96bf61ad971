// A bounded table of callers, queues or caches. Past a limit, a row that has been idle gives up its
// place; failing that, events are folded into an overflow row, of which there is at most one for
// each service in the table and one besides, and kMostProviderOverflows more that keep a provider.
// Ingest thread only.
#pragma once

#include <algorithm>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/hash.h"
#include "count/options.h"
#include "count/snapshot.h"
#include "event/event.h"

namespace throttlewatch {

// A row is known by the 64-bit hash of its labels alone: among thousands, a collision is not to be
// expected in the life of a host, and comparing the texts would cost a tenth of each line's time.
struct RowKeys {
  // Rows that differ only in `provider`, `model` and `key_id` are one family. Two lines about one
  // attempt need not both give those labels, so lines are matched by their family.
  uint64_t family = 0;
  uint64_t row = 0;
};

template <typename Labels>
RowKeys KeysOf(std::string_view service, std::string_view name, const Labels& labels) {
  uint64_t family = Hash(name) ^ std::rotl(Hash(service), 1);
  uint64_t quota = 0;
  for (const auto& [label, value] : labels) {
    if (IsQuotaLabel(label)) {
      quota ^= Hash(value, static_cast<uint64_t>(label.front()));
    } else {
      family = Hash(value, Hash(label, family));
    }
  }
  return {family, family ^ quota};
}

template <typename Labels>
uint64_t RowKey(std::string_view service, std::string_view name, const Labels& labels) {
  return KeysOf(service, name, labels).row;
}

template <typename T>
class RowTable {
 public:
  static constexpr size_t kMostProviderOverflows = 100;

  // `options` must outlive it.
  explicit RowTable(const TallyOptions& options) : options_(options) {}

  T* Find(uint64_t key) {
    const auto found = rows_.find(key);
    return found == rows_.end() ? nullptr : found->second.get();
  }

  // Valid until a row is added or goes.
  std::span<T* const> Family(uint64_t family) const {
    const auto found = families_.find(family);
    if (found == families_.end()) return {};
    return {found->second.data(), found->second.size()};
  }

  // The row for labels that Find did not know. `born` is unset on a row that is new.
  T& Admit(std::string_view service, std::string_view name, std::span<const LabelView> labels,
           Time now) {
    if (!earlier_rows_.empty()) RetireRowsWithOtherLabels(service, name, labels, now);
    if (name == kOverflowLabel || !MakeRoom(service, now)) {
      if (!services_.contains(Hash(service))) service = kOverflowLabel;
      name = kOverflowLabel;
      const auto provider = std::ranges::find(labels, kProviderLabel, &LabelView::name);
      labels = {provider, provider == labels.end() ? 0U : 1U};
      if (T* row = Find(RowKey(service, name, labels))) return *row;
      if (provider_overflows_ >= kMostProviderOverflows) labels = {};
      if (T* row = Find(RowKey(service, name, labels))) return *row;
    }
    T row;
    row.last_seen = now;
    row.service = service;
    row.name = name;
    for (const auto& [label, value] : labels) row.labels.emplace_back(label, value);
    return Insert(std::move(row));
  }

  // Takes a saved row, whatever the limits now are.
  T& Insert(T row) {
    const RowKeys keys = KeysOf(row.service, row.name, row.labels);
    auto& slot = rows_[keys.row];
    if (slot != nullptr) return *slot;
    if (row.name != kOverflowLabel) {
      ++places_;
      ++services_[Hash(row.service)].places;
    } else if (!row.labels.empty()) {
      ++provider_overflows_;
    }
    row.key = keys.row;
    slot = std::make_unique<T>(std::move(row));
    families_[keys.family].push_back(slot.get());
    return *slot;
  }

  void Erase(uint64_t key) {
    const auto found = rows_.find(key);
    if (found == rows_.end()) return;
    const std::unique_ptr<T> row = std::move(found->second);
    rows_.erase(found);
    const auto family = families_.find(KeysOf(row->service, row->name, row->labels).family);
    family->second.erase(std::ranges::find(family->second, row.get()));
    if (family->second.empty()) families_.erase(family);
    if (row->name == kOverflowLabel) {
      provider_overflows_ -= row->labels.empty() ? 0 : 1;
      return;
    }
    --places_;
    if (--services_[Hash(row->service)].places > 0) return;
    services_.erase(Hash(row->service));
    // A service's overflow rows go with its last place, which bounds those rows too.
    while (!OverflowRows(row->service).empty()) Erase(OverflowRows(row->service).front()->key);
  }

  // Lets a row go as soon as its place is needed.
  void MarkIdle(T& row, Time now) {
    row.last_seen = std::min(row.last_seen, now - options_.idle_after);
    none_idle_before_ = services_[Hash(row.service)].none_idle_before = kNoTime;
  }

  // The config may now give rows other labels. A row that is left behind must not keep its place
  // from the one that goes on in its stead.
  void ExpectOtherLabels() {
    earlier_rows_.clear();
    for (const auto& [key, row] : rows_) {
      earlier_rows_.emplace(KeyWithoutLabels(row->service, row->name),
                            EarlierRow{key, row->last_seen});
    }
  }

  // Returns whether any row went.
  bool ForgetUnseenSince(Time since) {
    std::vector<uint64_t> keys;
    for (const auto& [key, row] : rows_) {
      if (row->last_seen < since) keys.push_back(key);
    }
    for (const uint64_t key : keys) Erase(key);
    return !keys.empty();
  }

  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (auto& [key, row] : rows_) visit(*row);
  }

  std::vector<T> Copy() const {
    std::vector<T> copy;
    copy.reserve(rows_.size());
    for (const auto& [key, row] : rows_) copy.push_back(*row);
    return copy;
  }

 private:
  struct AlreadyHashed {
    using is_avalanching = std::true_type;
    size_t operator()(uint64_t key) const { return key; }
  };

  struct Service {
    size_t places = 0;
    Time none_idle_before = kNoTime;
  };

  struct EarlierRow {
    uint64_t key;
    Time last_seen;
  };

  static uint64_t KeyWithoutLabels(std::string_view service, std::string_view name) {
    return RowKey(service, name, std::span<const LabelView>());
  }

  std::span<T* const> OverflowRows(std::string_view service) const {
    return Family(KeyWithoutLabels(service, kOverflowLabel));
  }

  // They are only marked as idle, so they stay until their places are needed.
  void RetireRowsWithOtherLabels(std::string_view service, std::string_view name,
                                 std::span<const LabelView> labels, Time now) {
    const auto same_name = [](const auto& had, const LabelView& has) {
      return had.first == has.name;
    };
    const auto [first, last] = earlier_rows_.equal_range(KeyWithoutLabels(service, name));
    for (auto earlier = first; earlier != last; ++earlier) {
      T* row = Find(earlier->second.key);
      if (row == nullptr || row->last_seen != earlier->second.last_seen ||
          std::ranges::equal(row->labels, labels, same_name)) {
        continue;
      }
      MarkIdle(*row, now);
    }
    earlier_rows_.erase(first, last);
  }

  bool MakeRoom(std::string_view service, Time now) {
    const auto known = services_.find(Hash(service));
    if (known != services_.end() && known->second.places >= options_.max_callers_per_service) {
      return EvictIdle(&service, known->second.none_idle_before, now);
    }
    return places_ < options_.max_callers || EvictIdle(nullptr, none_idle_before_, now);
  }

  // `not_before` spares a flood of new labels a search for each of them.
  bool EvictIdle(const std::string_view* service, Time& not_before, Time now) {
    if (now < not_before) return false;
    uint64_t oldest_key = 0;
    Time oldest = now;
    for (const auto& [key, row] : rows_) {
      if (row->last_seen >= oldest || row->name == kOverflowLabel) continue;
      if (service != nullptr && row->service != *service) continue;
      // A service's last place is as busy as the overflow row that would go with it.
      Time seen = row->last_seen;
      if (services_[Hash(row->service)].places == 1) {
        for (const T* rest : OverflowRows(row->service)) seen = std::max(seen, rest->last_seen);
      }
      if (seen >= oldest) continue;
      oldest = seen;
      oldest_key = key;
    }
    not_before = oldest + options_.idle_after;
    if (now < not_before) return false;
    Erase(oldest_key);
    return true;
  }

  const TallyOptions& options_;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<T>, AlreadyHashed> rows_;
  boost::unordered_flat_map<uint64_t, boost::container::small_vector<T*, 1>, AlreadyHashed>
      families_;
  boost::unordered_flat_map<uint64_t, Service> services_;
  std::multimap<uint64_t, EarlierRow> earlier_rows_;  // by KeyWithoutLabels
  size_t places_ = 0;
  size_t provider_overflows_ = 0;
  Time none_idle_before_ = kNoTime;
};

}  // namespace throttlewatch
