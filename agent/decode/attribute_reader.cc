#include "decode/attribute_reader.h"

#include <charconv>

#include "common/line_sink.h"
#include "common/text.h"
#include "decode/json_reader.h"

namespace throttlewatch {

AttributeReader::AttributeReader() {
  constexpr double kNanosecond = 1e-9;
  for (size_t i = 0; i < kFieldCount; ++i) {
    Key& key = made_keys_[i];
    key.field = static_cast<Field>(i);
    key.name = FieldName(key.field);
    key.path = "the record's " + key.name;
    if (key.field == Field::kDuration) key.unit_seconds = kNanosecond;
  }
}

Fields& AttributeReader::Read(const OtlpRecord& record, KeyTable& keys) {
  fields_.Clear();
  texts_.clear();
  keys.ForgetIfFull();
  // For each depth, the map that its attributes are in, and the key that came last.
  std::array<const Key*, OtlpRecordBuilder::kDeepestMap + 2> maps{&keys.root()};
  std::array<const Key*, OtlpRecordBuilder::kDeepestMap + 2> previous{};
  for (const auto& [name, text, depth] : record.attributes) {
    const Key& key = keys.Find(*maps[depth], previous[depth], name);
    previous[depth] = maps[depth + 1] = &key;
    previous[depth + 1] = nullptr;
    if (!key.wanted) continue;
    fields_.traits |= key.traits;
    if (!text.empty() && text != "-") fields_.Add(AsValidText(text), key);
  }
  return fields_;
}

// Labels are taken from it, and protobuf's strings are not checked when they are read.
std::string_view AttributeReader::AsValidText(std::string_view text) {
  if (IsValidUtf8(text)) return text;
  std::string& repaired = texts_.emplace_back(ValidUtf8(text));
  repaired.reserve(repaired.size() + kLinePadding);
  return repaired;
}

void AttributeReader::Set(Field field, std::string_view text) {
  if (!text.empty()) fields_.Set(field, {text, &made_keys_[static_cast<size_t>(field)]});
}

void AttributeReader::SetNumber(Field field, uint64_t number) {
  auto& room = numbers_[static_cast<size_t>(field)];
  Set(field, {room.data(), std::to_chars(room.begin(), room.end(), number).ptr});
}

}  // namespace throttlewatch
