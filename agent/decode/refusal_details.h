// What an error's text says about a refusal besides that it happened. Pure functions.
#pragma once

#include <string_view>

#include "decode/masked_text.h"

namespace throttlewatch {

// Views that last as long as the MaskedText is not changed. Each is empty if the text does not give
// it.
struct RefusalDetails {
  std::string_view url;        // that was called, and not a link to the provider's manual
  std::string_view operation;  // "PutItem", "chat.postMessage"
  std::string_view provider;   // a host, where the wording gives the provider away
  std::string_view request_id;
  std::string_view wait;     // with its unit, or else in seconds
  bool wait_is_own = false;  // "retrying in 4s" may be the client's own choice
  bool will_retry = false;
  bool gave_up = false;  // "reached max retries: 4"
  std::string_view model;
  std::string_view limit;
  std::string_view dimension;
};

RefusalDetails FindDetails(const MaskedText& text);

}  // namespace throttlewatch
