// Writes and reads structs column by column, following the tag lists in fields.h. Pure functions.
//
// A column holds one member of many structs. For example, 2,000 callers are one protobuf message,
// in which field 2 holds all 2,000 values of `requests`. A tag is then written once instead of
// 2,000 times, and similar values lie together, where they compress well. A member that is itself a
// struct or a list becomes a nested message of columns. A lone struct is a table with one row.
//
// An encoding is a class with two functions: Write turns the values into a column's bytes, and Read
// fills in as many default-constructed values from those bytes, or throws.
#pragma once

#include <array>
#include <functional>
#include <tuple>

#include "state/message.h"
#include "state/numbers.h"

namespace throttlewatch::columns {

// The values of one column, where they lie in their structs.
template <typename T>
using Values = std::vector<T*>;

// Takes the same part of each row. `part` is a pointer to a member, or a function.
template <typename T, typename Part>
auto Select(const Values<T>& rows, const Part& part) {
  Values<std::remove_reference_t<std::invoke_result_t<Part, T&>>> values(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) values[i] = &std::invoke(part, *rows[i]);
  return values;
}

// Selects one element of each array.
struct ElementAt {
  auto& operator()(auto& array) const { return array[index]; }

  size_t index;
};

// The usual encoding of a type. The primary template, further down, is the one for structs.
template <typename T>
struct Column;

// The encoding of a field that names no other.
struct ByType {
  template <typename T>
  static std::string Write(const Values<const T>& values) {
    return Column<T>::Write(values);
  }

  template <typename T>
  static void Read(std::string_view column, const Values<T>& values) {
    Column<T>::Read(column, values);
  }
};

template <typename T>
std::string WriteOne(const T& value) {
  return ByType::Write(Values<const T>{&value});
}

template <typename T>
void ReadOne(std::string_view column, T& value) {
  ByType::Read(column, Values<T>{&value});
}

// One line of a tag list.
template <typename Member, typename Encoding = ByType>
struct Field {
  constexpr Field(Tag field_tag, Member field_member, Encoding field_encoding = {})
      : tag(field_tag), member(field_member), encoding(field_encoding) {}

  template <typename T>
  void Write(std::string& message, const Values<const T>& rows) const {
    AddBytes(message, tag, encoding.Write(Select(rows, member)));
  }

  // A file from before the field was added lacks it, and then the member keeps its default.
  template <typename T>
  void Read(std::string_view message, const Values<T>& rows) const {
    if (const auto column = FindBytes(message, tag)) encoding.Read(*column, Select(rows, member));
  }

  Tag tag;
  Member member;
  Encoding encoding;
};

// Stands in a Field for the members that a struct inherits from `Base`.
template <typename Base>
struct Inherited {
  Base& operator()(Base& row) const { return row; }
  const Base& operator()(const Base& row) const { return row; }
};

// Each saved struct specialises this as a tuple of Fields.
template <typename T>
inline constexpr auto kFields = std::tuple{};

template <typename First, typename Second>
inline constexpr auto kFields<std::pair<First, Second>> = std::tuple{
    Field(1, &std::pair<First, Second>::first),
    Field(2, &std::pair<First, Second>::second),
};

template <typename... Fields>
constexpr bool TagsRise(const std::tuple<Fields...>& fields) {
  Tag previous = 0;
  const auto rises = [&previous](Tag tag) { return std::exchange(previous, tag) < tag; };
  return std::apply([&](const auto&... field) { return (rises(field.tag) && ...); }, fields);
}

template <typename T>
struct Column {
  static_assert(std::tuple_size_v<decltype(kFields<T>)> != 0,
                "this type has no tag list; add one to state/fields.h");
  static_assert(TagsRise(kFields<T>), "each tag must be higher than the one before it");

  static std::string Write(const Values<const T>& rows) {
    std::string message;
    std::apply([&](const auto&... field) { (field.Write(message, rows), ...); }, kFields<T>);
    return message;
  }

  static void Read(std::string_view message, const Values<T>& rows) {
    std::apply([&](const auto&... field) { (field.Read(message, rows), ...); }, kFields<T>);
  }
};

template <Scalar T>
struct Column<T> {
  static std::string Write(const Values<const T>& values) {
    Numbers numbers(values.size());
    for (size_t i = 0; i < values.size(); ++i) numbers[i] = ToNumber(*values[i]);
    return WriteNumbers(std::move(numbers));
  }

  static void Read(std::string_view column, const Values<T>& values) {
    const Numbers numbers = ReadNumbers(column, values.size());
    for (size_t i = 0; i < values.size(); ++i) *values[i] = FromNumber<T>(numbers[i]);
  }
};

// Texts are saved as a column of their lengths, and then all their bytes joined.
template <>
struct Column<std::string> {
  static std::string Write(const Values<const std::string>& texts);
  static void Read(std::string_view column, const Values<std::string>& texts);
};

// An array is saved like a struct whose tags are its positions, from 1. So it may grow at its end:
// elements that a file lacks keep their defaults, and those that the array lacks are skipped.
template <typename T, size_t kSize>
struct Column<std::array<T, kSize>> {
  static auto FieldAt(size_t index) { return Field(static_cast<Tag>(index + 1), ElementAt{index}); }

  static std::string Write(const Values<const std::array<T, kSize>>& arrays) {
    std::string message;
    for (size_t i = 0; i < kSize; ++i) FieldAt(i).Write(message, arrays);
    return message;
  }

  static void Read(std::string_view message, const Values<std::array<T, kSize>>& arrays) {
    for (size_t i = 0; i < kSize; ++i) FieldAt(i).Read(message, arrays);
  }
};

// Vectors and maps.
template <typename T>
concept List = !std::is_same_v<T, std::string> && requires(T list, typename T::value_type element) {
  list.insert(list.end(), element);
};

// What a list's element is read into. A map's own element type cannot be, because its key is const.
template <typename T>
struct Writable {
  using Type = T;
};

template <typename Key, typename Value>
struct Writable<std::pair<const Key, Value>> {
  using Type = std::pair<Key, Value>;
};

// The elements of all the lists are saved as one table, with a further column that says which list
// owns each element, numbered from 1. Unlike a list's length, that column cannot claim more
// elements than it has bytes, so a bad number cannot make the reader allocate a vast list.
template <List T>
struct Column<T> {
  static constexpr Tag kOwnersTag = 1;
  static constexpr Tag kElementsTag = 2;

  static std::string Write(const Values<const T>& lists) {
    Numbers owners;
    Values<const typename T::value_type> elements;
    for (size_t i = 0; i < lists.size(); ++i) {
      for (const auto& element : *lists[i]) {
        owners.push_back(i + 1);
        elements.push_back(&element);
      }
    }
    std::string message;
    if (elements.empty()) return message;
    AddBytes(message, kOwnersTag, WriteNumbers(std::move(owners)));
    AddBytes(message, kElementsTag, ByType::Write(elements));
    return message;
  }

  static void Read(std::string_view message, const Values<T>& lists) {
    if (message.empty()) return;
    using Element = typename Writable<typename T::value_type>::Type;
    const Numbers owners = ReadAllNumbers(RequiredBytes(message, kOwnersTag));
    std::vector<Element> elements(owners.size());
    Values<Element> values(elements.size());
    for (size_t i = 0; i < elements.size(); ++i) values[i] = &elements[i];
    ByType::Read(RequiredBytes(message, kElementsTag), values);
    for (size_t i = 0; i < elements.size(); ++i) {
      RequireIntact(owners[i] >= 1 && owners[i] <= lists.size(), "an element belongs to no list");
      T& list = *lists[owners[i] - 1];
      list.insert(list.end(), std::move(elements[i]));
    }
  }
};

}  // namespace throttlewatch::columns
