#include "notify/rejection.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "common/text.h"
#include "http/base64.h"
#include "notify/formats.h"

namespace throttlewatch {
namespace {

using nlohmann::json;

// The strings to hide in an error message. A webhook's URL has its secret in the path or the query,
// so each part of those is hidden. The exception is a lower-case word that is not the last part,
// such as "robot", and a parameter's name: the service's message may need those words.
std::vector<std::string> SecretsOf(const ReceiverOptions& receiver) {
  constexpr size_t kShortestSecret = 4;
  const Url& url = receiver.url;
  std::vector<std::string> secrets = {url.target, receiver.secret, receiver.bearer_token,
                                      Base64(url.credentials),
                                      url.credentials.substr(url.credentials.find(':') + 1)};
  std::vector<std::string> parts;
  boost::split(parts, url.target, boost::is_any_of("/?&"));
  for (const std::string& part : parts) {
    const bool is_word = std::all_of(part.begin(), part.end(), IsLower);
    if (!is_word || &part == &parts.back()) secrets.push_back(part.substr(part.find('=') + 1));
  }
  std::erase_if(secrets, [](const std::string& text) { return text.size() < kShortestSecret; });
  return secrets;
}

// The service's own error text as ": text", or empty if the reply has none.
std::string QuoteServiceError(const ReceiverOptions& receiver, const json& answer,
                              const std::string& body) {
  constexpr size_t kMostBytes = 200;
  std::string words = answer.is_string() ? answer.get<std::string>() : "";
  // A page of HTML has nothing to quote.
  if (answer.is_discarded() && !Trim(body).starts_with('<')) words = Trim(body);
  for (const char* key : {"errmsg", "msg", "StatusMessage", "error", "message"}) {
    const auto text = answer.find(key);
    if (words.empty() && text != answer.end() && text->is_string()) words = *text;
  }
  for (const std::string& secret : SecretsOf(receiver))
    boost::replace_all(words, secret, "(hidden)");
  words = Printable(words.substr(0, words.find_first_of("\r\n")));
  return words.empty() ? "" : fmt::format(": {}", CutUtf8(words, kMostBytes));
}

}  // namespace

std::string Rejection(const ReceiverOptions& receiver, const HttpReply& reply) {
  if (!reply.error.empty()) return reply.error;
  const Format& format = *FindFormat(receiver.type);
  const json answer = json::parse(reply.body, nullptr, false);
  const std::string words = QuoteServiceError(receiver, answer, reply.body);
  auto code = answer.end();
  for (const std::string_view key : {format.error_code, format.other_error_code}) {
    if (code == answer.end() && !key.empty()) code = answer.find(key);
  }
  const bool has_code = code != answer.end() && code->is_number();
  if (has_code && *code != 0) {
    return fmt::format("HTTP {} with {} {}{}", reply.status, code.key(), code->dump(), words);
  }
  if (reply.status / 100 != 2) return fmt::format("HTTP {}{}", reply.status, words);
  if (const auto ok = answer.find("ok"); ok != answer.end() && *ok == false) {
    return fmt::format("HTTP {} with ok false{}", reply.status, words);
  }
  if (format.error_code.empty() || has_code) return "";
  return fmt::format("HTTP {} with no {}, so not from a {} robot", reply.status, format.error_code,
                     format.type);
}

bool RejectsContent(const HttpReply& reply) {
  return reply.status == 400 || reply.status == 413 || reply.status == 422;
}

}  // namespace throttlewatch
