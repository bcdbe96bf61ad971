#include "state/encodings.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace throttlewatch::columns {
namespace {

constexpr Tag kDistinctValuesTag = 1;
constexpr Tag kIndexesTag = 2;

// A slot holds two counts: of all requests, and of some of them. Each has a column.
constexpr std::array<Tag, 2> kSlotCountTags = {1, 2};

static_assert(Window::kSlots == 30, "saved windows have 30 slots; save others under a new tag");

}  // namespace

// Zero is not put in the dictionary: it has index 0, and the other values are numbered from 1.
std::string Dictionary::Write(const Values<const uint64_t>& values) {
  boost::unordered_flat_map<uint64_t, uint64_t> index_of = {{0, 0}};
  Numbers distinct;
  Numbers indexes;
  indexes.reserve(values.size());
  for (const uint64_t* value : values) {
    const auto [entry, is_new] = index_of.try_emplace(*value, distinct.size() + 1);
    if (is_new) distinct.push_back(*value);
    indexes.push_back(entry->second);
  }
  std::string message;
  AddBytes(message, kDistinctValuesTag, WriteNumbers(std::move(distinct)));
  AddBytes(message, kIndexesTag, WriteNumbers(std::move(indexes)));
  return message;
}

void Dictionary::Read(std::string_view column, const Values<uint64_t>& values) {
  const Numbers distinct = ReadAllNumbers(RequiredBytes(column, kDistinctValuesTag));
  const Numbers indexes = ReadNumbers(RequiredBytes(column, kIndexesTag), values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    RequireIntact(indexes[i] <= distinct.size(), "an index is out of range");
    *values[i] = indexes[i] == 0 ? 0 : distinct[indexes[i] - 1];
  }
}

// The column is in microseconds like any other, and its common divisor drops the trailing zeros.
std::string ToTheMillisecond::Write(const Values<const Time>& times) {
  Numbers numbers;
  numbers.reserve(times.size());
  for (const Time* time : times) {
    numbers.push_back(ToNumber(*time - time->time_since_epoch() % std::chrono::milliseconds(1)));
  }
  return WriteNumbers(std::move(numbers));
}

void ToTheMillisecond::Read(std::string_view column, const Values<Time>& times) {
  ByType::Read(column, times);
}

std::string WindowSlots::Write(const Values<const Slots>& windows) {
  std::string message;
  for (size_t which = 0; which < kSlotCountTags.size(); ++which) {
    Numbers counts(windows.size() * Window::kSlots);
    auto next = counts.begin();
    for (const Slots* slots : windows) {
      for (const auto& slot : *slots) *next++ = ToNumber(slot[which]);
    }
    AddBytes(message, kSlotCountTags[which], WriteNumbers(std::move(counts)));
  }
  return message;
}

void WindowSlots::Read(std::string_view column, const Values<Slots>& windows) {
  for (size_t which = 0; which < kSlotCountTags.size(); ++which) {
    const Numbers counts =
        ReadNumbers(RequiredBytes(column, kSlotCountTags[which]), windows.size() * Window::kSlots);
    auto next = counts.begin();
    for (Slots* slots : windows) {
      for (auto& slot : *slots) slot[which] = FromNumber<float>(*next++);
    }
  }
}

}  // namespace throttlewatch::columns
