// TLS settings that connections share. The minimum version is TLS 1.2. Failures throw UserError.
#pragma once

#include <memory>
#include <string>

namespace throttlewatch {

class TlsContext;

// Both files are PEM.
std::shared_ptr<TlsContext> ServerTls(const std::string& certificate_file,
                                      const std::string& key_file);

// Trusts `ca_file` or, if that is empty, the system's certificate authorities.
std::shared_ptr<TlsContext> ClientTls(const std::string& ca_file);

}  // namespace throttlewatch
