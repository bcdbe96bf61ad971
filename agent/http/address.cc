#include "http/address.h"

#include <charconv>

#include "common/text.h"

namespace throttlewatch {

std::optional<Address> ParseAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":/ ") != std::string_view::npos) {
    return std::nullopt;
  }
  Address address{std::string(host)};
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return address;
}

std::string FormatAddress(const Address& address) {
  return (Contains(address.host, ":") ? "[" + address.host + "]" : address.host) + ":" +
         std::to_string(address.port);
}

}  // namespace throttlewatch
