// A bounded table of callers, queues or caches. Past a limit, a row that has been idle gives up its
// place; failing that, events are folded into an overflow row, of which there is at most one for
// each service in the table and one besides. Ingest thread only.
#pragma once

#include <algorithm>
#include <bit>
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
template <typename Labels>
uint64_t RowKey(std::string_view service, std::string_view name, const Labels& labels) {
  uint64_t key = Hash(name) ^ std::rotl(Hash(service), 1);
  for (const auto& [label, value] : labels) key = Hash(value, Hash(label, key));
  return key;
}

template <typename T>
class RowTable {
 public:
  // `options` must outlive it.
  explicit RowTable(const TallyOptions& options) : options_(options) {}

  T* Find(uint64_t key) {
    const auto found = rows_.find(key);
    return found == rows_.end() ? nullptr : found->second.get();
  }

  // The row for labels that Find did not know. `born` is unset on a row that is new.
  T& Admit(std::string_view service, std::string_view name, std::span<const LabelView> labels,
           Time now) {
    if (!earlier_rows_.empty()) RetireRowsWithOtherLabels(service, name, labels, now);
    if (name == kOverflowLabel || !MakeRoom(service, now)) {
      if (!services_.contains(Hash(service))) service = kOverflowLabel;
      name = kOverflowLabel;
      labels = {};
      if (T* row = Find(OverflowKey(service))) return *row;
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
    auto& slot = rows_[RowKey(row.service, row.name, row.labels)];
    if (slot != nullptr) return *slot;
    if (row.name != kOverflowLabel) {
      ++places_;
      ++services_[Hash(row.service)].places;
    }
    slot = std::make_unique<T>(std::move(row));
    return *slot;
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

  static uint64_t OverflowKey(std::string_view service) {
    return KeyWithoutLabels(service, kOverflowLabel);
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
      row->last_seen = std::min(row->last_seen, now - options_.idle_after);
      none_idle_before_ = services_[Hash(service)].none_idle_before = kNoTime;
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
      const T* rest =
          services_[Hash(row->service)].places == 1 ? Find(OverflowKey(row->service)) : nullptr;
      const Time seen =
          rest != nullptr ? std::max(row->last_seen, rest->last_seen) : row->last_seen;
      if (seen >= oldest) continue;
      oldest = seen;
      oldest_key = key;
    }
    not_before = oldest + options_.idle_after;
    if (now < not_before) return false;
    Erase(oldest_key);
    return true;
  }

  void Erase(uint64_t key) {
    const auto found = rows_.find(key);
    if (found == rows_.end()) return;
    const std::unique_ptr<T> row = std::move(found->second);
    rows_.erase(found);
    if (row->name == kOverflowLabel) return;
    --places_;
    if (--services_[Hash(row->service)].places > 0) return;
    services_.erase(Hash(row->service));
    // A service's overflow row goes with its last place, which bounds those rows too.
    rows_.erase(OverflowKey(row->service));
  }

  const TallyOptions& options_;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<T>, AlreadyHashed> rows_;
  boost::unordered_flat_map<uint64_t, Service> services_;
  std::multimap<uint64_t, EarlierRow> earlier_rows_;  // by KeyWithoutLabels
  size_t places_ = 0;
  Time none_idle_before_ = kNoTime;
};

}  // namespace throttlewatch
