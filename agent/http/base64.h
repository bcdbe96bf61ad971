// Base64, for credentials and signatures in HTTP.
#pragma once

#include <openssl/evp.h>

#include <string>
#include <string_view>

namespace throttlewatch {

inline std::string Base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

// Returns an empty string if `text` is not Base64. Each "=" of padding is decoded as a zero byte.
inline std::string FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  bytes.resize(size < 0 ? 0 : size);
  return bytes;
}

}  // namespace throttlewatch
