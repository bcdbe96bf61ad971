// Writing and looking up the fields of a protobuf message. A reader asks only for the tags that it
// knows, which is how unknown fields are skipped. Pure functions.
//
// The look-ups throw CorruptState if the field has the wrong wire type, and protozero::exception if
// the message is malformed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace throttlewatch::columns {

using Tag = uint32_t;

void AddBytes(std::string& message, Tag tag, std::string_view bytes);
void AddNumber(std::string& message, Tag tag, uint64_t number);

std::vector<std::string_view> FindAllBytes(std::string_view message, Tag tag);
std::optional<std::string_view> FindBytes(std::string_view message, Tag tag);
std::optional<uint64_t> FindNumber(std::string_view message, Tag tag);

// As FindBytes, for a field without which the message is corrupt.
std::string_view RequiredBytes(std::string_view message, Tag tag);

}  // namespace throttlewatch::columns
