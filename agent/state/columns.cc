#include "state/columns.h"

namespace throttlewatch::columns {
namespace {

constexpr Tag kLengthsTag = 1;
constexpr Tag kJoinedTextTag = 2;

}  // namespace

std::string Column<std::string>::Write(const Values<const std::string>& texts) {
  Numbers lengths;
  std::string joined;
  for (const std::string* text : texts) {
    lengths.push_back(text->size());
    joined += *text;
  }
  std::string message;
  AddBytes(message, kLengthsTag, WriteNumbers(std::move(lengths)));
  AddBytes(message, kJoinedTextTag, joined);
  return message;
}

void Column<std::string>::Read(std::string_view column, const Values<std::string>& texts) {
  const Numbers lengths = ReadNumbers(RequiredBytes(column, kLengthsTag), texts.size());
  std::string_view joined = RequiredBytes(column, kJoinedTextTag);
  for (size_t i = 0; i < texts.size(); ++i) {
    RequireIntact(lengths[i] <= joined.size(), "a length is larger than the file");
    *texts[i] = joined.substr(0, lengths[i]);
    joined.remove_prefix(lengths[i]);
  }
  RequireIntact(joined.empty(), "a column has more text than its lengths say");
}

}  // namespace throttlewatch::columns
