#include "decode/sentences.h"

#include "common/text.h"
#include "common/time.h"
#include "decode/values.h"

namespace throttlewatch {
namespace {

// What follows the first `marker`, or nothing.
std::string_view After(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

// HTTP Request: POST https://host/path "HTTP/1.1 429 Too Many Requests"
std::optional<Sentence> ParseHttpx(std::string_view rest) {
  Sentence sentence;
  TakeUntil(rest, ' ');
  sentence.url = TakeUntil(rest, ' ');
  if (!TakeUntil(rest, ' ').starts_with("\"HTTP/")) return std::nullopt;
  sentence.status = ParseStatus(rest.substr(0, 3));
  return sentence;
}

// [log_1, retryOf: log_0, x-request-id: "req_1"] post https://host/path failed with status 429 in
// 32ms
std::optional<Sentence> ParseOpenAi(std::string_view rest) {
  Sentence sentence;
  const std::string_view ids = TakeUntil(rest, ']');
  sentence.attempt = Contains(ids, "retryOf:") ? 2 : 1;
  std::string_view id = After(ids, "x-request-id: \"");
  sentence.provider_request_id = TakeUntil(id, '"');
  rest = Trim(rest);
  TakeUntil(rest, ' ');
  sentence.url = TakeUntil(rest, ' ');
  rest = After(rest, "ed with status ");
  sentence.status = ParseStatus(TakeUntil(rest, ' '));
  rest = After(rest, "in ");
  sentence.duration_seconds = ParseSpan(TakeUntil(rest, ' ')).value_or(kUnknown);
  return sentence;
}

}  // namespace

std::optional<Sentence> ParseSentence(std::string_view message) {
  std::optional<Sentence> sentence;
  if (const auto rest = After(message, "HTTP Request: "); !rest.empty()) {
    sentence = ParseHttpx(rest);
  } else if (const auto ids = After(message, "[log_"); !ids.empty()) {
    sentence = ParseOpenAi(ids);
  }
  if (sentence && sentence->status == 0) return std::nullopt;
  return sentence;
}

}  // namespace throttlewatch
