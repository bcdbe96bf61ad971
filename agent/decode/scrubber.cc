#include "decode/scrubber.h"

#include <re2/re2.h>

#include "common/text.h"
#include "decode/url_label.h"

namespace throttlewatch {
namespace {

// "cache:6380,password=x,ssl=true" and "Endpoint=sb://bus/;SharedAccessKey=x". A secret may hold
// any separator, so nothing after it can be trusted either.
std::string_view BeforeSecretSetting(std::string_view text) {
  static const RE2 kSecretSetting(
      R"((?i)((?:^|[ ,;&?]+)[\w.-]*(?:pass\w*|pwd|secret|token|key|sig|signature|auth) ?=))",
      RE2::Latin1);
  re2::StringPiece setting;
  if (!Contains(text, "=") || !RE2::PartialMatch(text, kSecretSetting, &setting)) return text;
  return text.substr(0, static_cast<size_t>(setting.data() - text.data()));
}

// "worker@2" and "jobs/high" are only names.
bool IsAddress(std::string_view text) {
  const size_t query = text.find('?');
  return Contains(text, "://") || HasCredentials(text) ||
         (query != std::string_view::npos && Contains(text.substr(query), "="));
}

}  // namespace

[[gnu::noinline]] std::string_view ScrubMarkedText(std::string_view text, std::string& room) {
  text = BeforeSecretSetting(text);
  if (text.empty()) return kIdPlaceholder;
  return IsAddress(text) ? UrlLabel(SplitUrl(text), room) : text;
}

std::string_view ShownId(std::string_view id) {
  if (!HasAnyOf<'/', '?', '@', '=', '%'>(id)) return id;
  const bool may_be_private = HasAnyOf<'?', '@', '%'>(id) || id.starts_with('/') || IsAddress(id) ||
                              BeforeSecretSetting(id) != id;
  return may_be_private ? std::string_view() : id;
}

}  // namespace throttlewatch
