// Files the attributes of a span or a log record as Fields, by the same keys as a JSON line's.
// Ingest thread only; its memory is at most that of one record.
#pragma once

#include <deque>
#include <string>

#include "decode/fields.h"
#include "otlp/export.h"

namespace throttlewatch {

class AttributeReader {
 public:
  AttributeReader();

  // The result is valid until the next Read.
  Fields& Read(const OtlpRecord& record, KeyTable& keys);

  // These give a field a value that was worked out, whatever it had.
  void Set(Field field, std::string_view text);
  void SetNumber(Field field, uint64_t number);
  void SetCopy(Field field, std::string text) { Set(field, texts_.emplace_back(std::move(text))); }

 private:
  std::string_view AsValidText(std::string_view text);

  static constexpr size_t kMostDigits = 20;

  Fields fields_;
  std::array<Key, kFieldCount> made_keys_;
  std::array<std::array<char, kMostDigits>, kFieldCount> numbers_{};
  std::deque<std::string> texts_;
};

}  // namespace throttlewatch
