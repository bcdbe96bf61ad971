#include "http/guard.h"

#include <openssl/crypto.h>

#include "common/text.h"
#include "http/base64.h"
#include "http/tls.h"

namespace throttlewatch {
namespace {

// Compares in constant time, so that response times do not reveal how much of a guess was right.
bool MatchesSecret(std::string_view offered, const std::string& secret) {
  return !secret.empty() && offered.size() == secret.size() &&
         CRYPTO_memcmp(offered.data(), secret.data(), secret.size()) == 0;
}

}  // namespace

WebGuard::WebGuard(const WebAccess& options)
    : tls(options.certificate_file.empty() ? nullptr
                                           : ServerTls(options.certificate_file, options.key_file)),
      basic(Base64(options.basic_credentials)),
      bearer(options.bearer_token) {}

bool WebGuard::Allows(std::string_view authorization) const {
  if (basic.empty() && bearer.empty()) return true;
  const std::string scheme = Fold(TakeUntil(authorization, ' '));
  return (scheme == "basic" && MatchesSecret(Trim(authorization), basic)) ||
         (scheme == "bearer" && MatchesSecret(Trim(authorization), bearer));
}

}  // namespace throttlewatch
