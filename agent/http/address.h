// Listening addresses as users write them: "127.0.0.1:19429", "[::1]:19429", ":19429".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace throttlewatch {

struct Address {
  std::string host;  // empty: every interface, IPv4 and IPv6
  uint16_t port = 0;

  bool operator==(const Address&) const = default;
};

inline constexpr std::string_view kAddressForm =
    "HOST:PORT, such as 127.0.0.1:19429, [::1]:19429 or :19429";

std::optional<Address> ParseAddress(std::string_view text);
std::string FormatAddress(const Address& address);

}  // namespace throttlewatch
