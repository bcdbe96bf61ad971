// The fixed sentences in which HTTP libraries log a response. Pure functions.
#pragma once

#include <optional>
#include <string_view>

#include "common/number.h"

namespace throttlewatch {

struct Sentence {
  std::string_view url;
  std::string_view provider_request_id;
  int status = 0;
  int attempt = 0;
  double duration_seconds = kUnknown;
};

// Finds httpx's or the OpenAI Node SDK's sentence in `message`.
std::optional<Sentence> ParseSentence(std::string_view message);

}  // namespace throttlewatch
