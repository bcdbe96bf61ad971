#include "state/message.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "state/errors.h"

namespace throttlewatch::columns {
namespace {

// Moves to the next field with this tag, and returns whether there is one.
bool NextField(protozero::pbf_reader& reader, Tag tag, protozero::pbf_wire_type type) {
  if (!reader.next(tag)) return false;
  RequireIntact(reader.has_wire_type(type), "a field has the wrong type");
  return true;
}

}  // namespace

void AddBytes(std::string& message, Tag tag, std::string_view bytes) {
  protozero::pbf_writer(message).add_bytes(tag, bytes.data(), bytes.size());
}

void AddNumber(std::string& message, Tag tag, uint64_t number) {
  protozero::pbf_writer(message).add_uint64(tag, number);
}

std::vector<std::string_view> FindAllBytes(std::string_view message, Tag tag) {
  std::vector<std::string_view> found;
  protozero::pbf_reader reader(message.data(), message.size());
  while (NextField(reader, tag, protozero::pbf_wire_type::length_delimited)) {
    const protozero::data_view bytes = reader.get_view();
    found.emplace_back(bytes.data(), bytes.size());
  }
  return found;
}

std::optional<std::string_view> FindBytes(std::string_view message, Tag tag) {
  const std::vector<std::string_view> found = FindAllBytes(message, tag);
  if (found.empty()) return std::nullopt;
  return found.back();
}

std::optional<uint64_t> FindNumber(std::string_view message, Tag tag) {
  std::optional<uint64_t> found;
  protozero::pbf_reader reader(message.data(), message.size());
  while (NextField(reader, tag, protozero::pbf_wire_type::varint)) found = reader.get_uint64();
  return found;
}

std::string_view RequiredBytes(std::string_view message, Tag tag) {
  const std::optional<std::string_view> found = FindBytes(message, tag);
  if (!found) throw CorruptState("a part of it is missing");
  return *found;
}

}  // namespace throttlewatch::columns
