#include "offline/check/key_guess.h"

#include <nlohmann/json.hpp>

#include "common/text.h"
#include "decode/url_label.h"
#include "decode/values.h"

namespace throttlewatch {
namespace {

constexpr int kDeepestGuess = 4;
constexpr size_t kLongestGuessedLine = 16 << 10;

bool IsPlainKey(std::string_view key) {
  const bool plain = std::all_of(key.begin(), key.end(), [](char c) {
    return IsLetter(c) || c == '_' || c == '-' || c == '.';
  });
  return plain && !key.empty() && !IsIdSegment(key);
}

void GuessUnder(const nlohmann::json& object, const std::string& prefix, int depth,
                GuessedKeys& guessed) {
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (!IsPlainKey(member.key())) continue;
    const std::string path = prefix + member.key();
    if (member->is_object() && depth < kDeepestGuess) {
      GuessUnder(*member, path + ".", depth + 1, guessed);
    }
    if (!member->is_string() && !member->is_number_integer()) continue;
    const std::string text =
        member->is_string() ? member->get<std::string>() : std::to_string(member->get<int64_t>());
    const std::string name = Fold(member.key());
    const bool named_so = Contains(name, "status") || name.ends_with("code") || name == "rc" ||
                          name == "result" || name == "response";
    if (named_so && ParseStatus(text) != 0) guessed.status = path;
    if (text.starts_with("http://") || text.starts_with("https://")) guessed.url = path;
  }
}

}  // namespace

GuessedKeys GuessKeys(std::string_view line) {
  GuessedKeys guessed;
  const size_t brace = line.find('{');
  if (brace == std::string_view::npos || line.size() > kLongestGuessedLine) return guessed;
  const auto object = nlohmann::json::parse(line.substr(brace), nullptr, false);
  if (object.is_object()) GuessUnder(object, "", 1, guessed);
  return guessed;
}

}  // namespace throttlewatch
