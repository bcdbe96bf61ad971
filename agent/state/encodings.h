// Encodings for the members whose type alone does not say how to save them. A Field names one as
// its third argument; columns.h says what an encoding is. Pure functions.
#pragma once

#include "count/snapshot.h"
#include "state/columns.h"

namespace throttlewatch::columns {

// For a large number that many rows share, such as a hash of the caller. Each distinct value is
// saved once, and each row holds an index into those.
struct Dictionary {
  static std::string Write(const Values<const uint64_t>& values);
  static void Read(std::string_view column, const Values<uint64_t>& values);
};

// For a time that there are many of, and whose microseconds do not matter. It is rounded down to
// the millisecond. This is the only encoding that does not give back exactly what it was given.
struct ToTheMillisecond {
  static std::string Write(const Values<const Time>& times);
  static void Read(std::string_view column, const Values<Time>& times);
};

// For a window's slots. Each window's counts follow one another, because a count is usually close
// to that of the slot before it.
struct WindowSlots {
  using Slots = decltype(Window::slots);

  static std::string Write(const Values<const Slots>& windows);
  static void Read(std::string_view column, const Values<Slots>& windows);
};

// For an array of counters that each have a name, so that counters may be added anywhere or
// reordered. A counter that the file lacks starts at zero, and a name that this release lacks is
// skipped.
template <size_t kSize>
class ByName {
 public:
  using Counters = std::array<uint64_t, kSize>;

  constexpr explicit ByName(const std::array<std::string_view, kSize>& names) : names_(names) {}

  std::string Write(const Values<const Counters>& rows) const {
    std::string message;
    for (size_t i = 0; i < kSize; ++i) {
      const std::string counts = ByType::Write(Select(rows, ElementAt{i}));
      if (counts.empty()) continue;
      std::string entry;
      AddBytes(entry, kNameTag, names_[i]);
      AddBytes(entry, kCountsTag, counts);
      AddBytes(message, kEntryTag, entry);
    }
    return message;
  }

  void Read(std::string_view message, const Values<Counters>& rows) const {
    for (const std::string_view entry : FindAllBytes(message, kEntryTag)) {
      if (const auto index = IndexOfName(names_, RequiredBytes(entry, kNameTag))) {
        ByType::Read(RequiredBytes(entry, kCountsTag), Select(rows, ElementAt{*index}));
      }
    }
  }

 private:
  static constexpr Tag kEntryTag = 1;  // repeated
  static constexpr Tag kNameTag = 1;
  static constexpr Tag kCountsTag = 2;

  std::array<std::string_view, kSize> names_;
};

// For a histogram. Its bounds are saved with its counts, and BucketMapping says what happens when
// they differ from today's. The other members follow the histogram's tag list.
template <size_t kBounds>
class WithBounds {
 public:
  constexpr explicit WithBounds(const std::array<double, kBounds>& bounds) : bounds_(bounds) {}

  std::string Write(const Values<const Histogram<kBounds>>& histograms) const {
    std::string message;
    for (const double bound : bounds_) AddBytes(message, kBoundTag, WriteOne(bound));
    const auto buckets = Select(histograms, &Histogram<kBounds>::buckets);
    for (size_t i = 0; i <= kBounds; ++i) {
      AddBytes(message, kBucketTag, ByType::Write(Select(buckets, ElementAt{i})));
    }
    AddBytes(message, kOtherMembersTag, ByType::Write(histograms));
    return message;
  }

  void Read(std::string_view message, const Values<Histogram<kBounds>>& histograms) const {
    std::vector<double> saved_bounds;
    for (const std::string_view bound : FindAllBytes(message, kBoundTag)) {
      ReadOne(bound, saved_bounds.emplace_back());
    }
    const BucketMapping mapping(saved_bounds, bounds_);
    const std::vector<std::string_view> buckets = FindAllBytes(message, kBucketTag);
    RequireIntact(buckets.size() == mapping.saved_buckets(),
                  "a histogram's buckets do not match its bounds");
    for (size_t bucket = 0; bucket < buckets.size(); ++bucket) {
      const Numbers counts = ReadNumbers(buckets[bucket], histograms.size());
      for (size_t row = 0; row < counts.size(); ++row) {
        mapping.Add(bucket, counts[row], histograms[row]->buckets);
      }
    }
    ByType::Read(RequiredBytes(message, kOtherMembersTag), histograms);
  }

 private:
  static constexpr Tag kBoundTag = 1;   // repeated
  static constexpr Tag kBucketTag = 2;  // repeated, once more than the bounds
  static constexpr Tag kOtherMembersTag = 3;

  std::array<double, kBounds> bounds_;
};

}  // namespace throttlewatch::columns
