// TLS settings, shared by connections. TLS 1.2 is the oldest spoken. Failures are UserErrors.
#pragma once

#include <memory>
#include <string>

namespace throttlewatch {

class TlsContext;

// Both files are PEM.
std::shared_ptr<TlsContext> ServerTls(const std::string& certificate_file,
                                      const std::string& key_file);

// Trusts `ca_file` or, if that is empty, the system's authorities.
std::shared_ptr<TlsContext> ClientTls(const std::string& ca_file);

}  // namespace throttlewatch
