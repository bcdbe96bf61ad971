#include "decode/direction.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/text.h"

namespace throttlewatch {
namespace {

struct Network {
  uint32_t address;
  int prefix_bits;
};

constexpr auto kPrivateNetworks = std::to_array<Network>({
    {0x00000000, 8},   // 0.0.0.0
    {0x0A000000, 8},   // 10.0.0.0
    {0x64400000, 10},  // 100.64.0.0, which clusters use for pods
    {0x7F000000, 8},   // 127.0.0.0
    {0xA9FE0000, 16},  // 169.254.0.0
    {0xAC100000, 12},  // 172.16.0.0
    {0xC0A80000, 16},  // 192.168.0.0
});

bool HasWholeUrl(const Fields& fields) {
  return Contains(fields.Text(Field::kUrl), "://") || Contains(fields.Text(Field::kPath), "://");
}

// Whether the line names an API. An `endpoint` that is a bare path does not count, because servers
// use that key for the route that they served.
bool NamesApi(const Fields& fields) {
  return fields.Has(Field::kApi) &&
         (fields[Field::kApi].key->name == "api" || !fields[Field::kApi].text.starts_with('/'));
}

}  // namespace

bool IsInbound(const Fields& fields) {
  if (fields.Has(Field::kInbound)) return true;
  if (!fields.HasAny(Field::kClientAddress, Field::kUserAgent)) return false;
  // A per-request logger, such as pino-http's, repeats `req` on every line, including those about
  // outbound calls. Such a line is inbound only if its status is the server's or it names no call.
  if (fields.HasTrait(Field::kClientAddress, kRequestContext)) {
    return fields.HasTrait(Field::kStatus, kServerSide) || !fields.HasAny(Field::kApi, Field::kUrl);
  }
  if (NamesApi(fields)) return false;
  if (IsPublicAddress(fields.Text(Field::kClientAddress))) return true;
  const bool has_upstream = (fields.traits & kProxyKey) != 0 ||
                            (HasWholeUrl(fields) && !fields.HasTrait(Field::kStatus, kServerSide));
  return !has_upstream;
}

bool NamesTarget(const Fields& fields) {
  // A `provider` key alone proves nothing, since a server may use it for a login provider. Rank 0
  // means that the config or a format supplied the field, and not the table of spellings.
  const bool sets_provider =
      fields.Has(Field::kProvider) &&
      fields[Field::kProvider].key->precedence.source == Precedence::Source::kConfigOrFormat;
  return NamesApi(fields) || HasWholeUrl(fields) || fields.Has(Field::kHost) || sets_provider;
}

[[gnu::noinline]] bool IsPublicAddress(std::string_view address) {
  constexpr std::string_view kMappedPrefix = "::ffff:";
  address = Trim(TakeUntil(address, ','));
  if (address.starts_with('[')) address = address.substr(1, address.find(']') - 1);
  if (address.starts_with(kMappedPrefix)) address.remove_prefix(kMappedPrefix.size());
  const bool is_version_4 = Contains(address, ".");
  if (is_version_4) address = TakeUntil(address, ':');

  std::array<char, INET6_ADDRSTRLEN> terminated{};
  address.copy(terminated.data(), terminated.size() - 1);
  if (!is_version_4) {
    constexpr uint8_t kGlobalUnicast = 0b001;  // the first three bits of 2000::/3
    in6_addr parsed{};
    return inet_pton(AF_INET6, terminated.data(), &parsed) == 1 &&
           parsed.s6_addr[0] >> 5 == kGlobalUnicast;
  }
  in_addr parsed{};
  if (inet_pton(AF_INET, terminated.data(), &parsed) != 1) return false;
  return std::none_of(kPrivateNetworks.begin(), kPrivateNetworks.end(), [&](Network network) {
    return (ntohl(parsed.s_addr) ^ network.address) >> (32 - network.prefix_bits) == 0;
  });
}

}  // namespace throttlewatch
