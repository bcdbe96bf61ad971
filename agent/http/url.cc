#include "http/url.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/ip/network_v4.hpp>
#include <charconv>
#include <cstdlib>

#include "common/notice.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

std::string Lowered(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), ToLower);
  return lower;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = text[at];
    const std::string_view hex = text.substr(at + 1, 2);
    uint8_t escaped = 0;
    if (byte == '%' && hex.size() == 2 &&
        std::from_chars(hex.begin(), hex.end(), escaped, 16).ptr == hex.end()) {
      byte = escaped;
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::string_view ProxyVariable(const char* upper_name) {
  const char* value = std::getenv(Lowered(upper_name).c_str());
  if (value == nullptr || *value == '\0') value = std::getenv(upper_name);
  return value != nullptr ? Trim(value) : "";
}

// Whether one entry of no_proxy covers `address`. An entry is "*", an IPv4 network, or a host name
// that also covers its subdomains. It may end in a port.
bool MatchesNoProxy(const Address& address, std::string_view entry) {
  if (const auto with_port = ParseAddress(entry); with_port && with_port->port == address.port) {
    return MatchesNoProxy(address, with_port->host);
  }
  boost::system::error_code not_a_network;
  boost::system::error_code not_an_address;
  const auto network = boost::asio::ip::make_network_v4(std::string(entry), not_a_network);
  const auto host = boost::asio::ip::make_address_v4(address.host, not_an_address);
  if (!not_a_network && !not_an_address) {
    return boost::asio::ip::network_v4(host, network.prefix_length()).network() ==
           network.network();
  }
  if (entry == "*") return true;
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  const std::string domain = Lowered(entry);
  return !domain.empty() && (address.host == domain || address.host.ends_with("." + domain));
}

}  // namespace

std::string Url::Authority() const {
  const std::string full = FormatAddress(address);
  return address.port == (secure ? 443 : 80) ? full.substr(0, full.rfind(':')) : full;
}

Url ParseUrl(std::string_view text) {
  if (std::any_of(text.begin(), text.end(), IsBlank))
    throw UserError("a URL cannot have spaces; write them as %20");
  const std::string scheme = Lowered(TakeUntil(text, ':'));
  if ((scheme != "http" && scheme != "https") || !text.starts_with("//")) {
    throw UserError("expected a URL that begins with http:// or https://");
  }
  text = text.substr(2, text.find('#') - 2);
  Url url{.secure = scheme == "https"};
  std::string_view authority = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(authority.size());
  if (!url.target.starts_with('/')) url.target.insert(0, 1, '/');
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    url.credentials = PercentDecode(authority.substr(0, at));
    if (!Contains(url.credentials, ":")) url.credentials += ':';
    authority.remove_prefix(at + 1);
  }
  const bool has_port = Contains(authority, ":") && !authority.ends_with(']');
  const auto address = ParseAddress(Lowered(authority) + (has_port     ? ""
                                                          : url.secure ? ":443"
                                                                       : ":80"));
  if (!address || address->host.empty()) throw UserError("the URL's host or port is not valid");
  url.address = *address;
  return url;
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += IsLetter(c) || IsDigit(c) ? std::string(1, c)
                                         : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

std::optional<Url> ProxyFor(const Url& url) {
  std::string_view proxy = ProxyVariable(url.secure ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (proxy.empty()) proxy = ProxyVariable("ALL_PROXY");
  // Loopback addresses never go through the proxy. Prometheus and Alertmanager do the same.
  const std::string& host = url.address.host;
  if (proxy.empty() || host == "localhost" || host == "::1" ||
      MatchesNoProxy(url.address, "127.0.0.0/8"))
    return std::nullopt;
  for (std::string_view exempt = ProxyVariable("NO_PROXY"); !exempt.empty();) {
    if (MatchesNoProxy(url.address, Trim(TakeUntil(exempt, ',')))) return std::nullopt;
  }
  if (Contains(proxy, "://") && !proxy.starts_with("http://")) {
    throw UserError("the proxy variables may name only an http:// proxy");
  }
  return ParseUrl(Contains(proxy, "://") ? std::string(proxy) : "http://" + std::string(proxy));
}

}  // namespace throttlewatch
