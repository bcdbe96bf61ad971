#include "decode/identity.h"

#include <charconv>

#include "common/text.h"

namespace throttlewatch {
namespace {

// `request` may as well hold a request's body, and `path` a file's name.
std::string_view RequestTarget(const Fields& fields) {
  const std::string_view text = fields.Text(Field::kPath);
  const bool is_body = text.starts_with('{') || text.starts_with('[') || text.starts_with('<');
  return is_body || !Contains(text, "/") ? std::string_view() : text;
}

std::string_view UrlLabel(const UrlParts& url, std::string& room) {
  room.clear();
  AppendUrlLabel(url, room);
  return room;
}

}  // namespace

std::string_view WeakService(const Fields& fields) {
  // pino, bunyan and Monolog have numeric levels. Python's `name` is a logger, not a service.
  if (fields.Has(Field::kLoggerName) && ParseNumber(fields.Text(Field::kLevel))) {
    return fields.Text(Field::kLoggerName);
  }
  constexpr std::string_view kSuffix = ".service";
  const std::string_view unit = fields.Text(Field::kUnit);
  if (unit.ends_with(kSuffix)) return unit.substr(0, unit.size() - kSuffix.size());
  return fields.Text(Field::kTag);
}

void IdentityReader::Read(const Envelope& envelope, std::string_view url) {
  const Fields& fields = values_.fields();
  ReadService(envelope);
  if (fields.Has(Field::kRequestId)) {
    event_.request_id = fields[Field::kRequestId].text;
    event_.id_owner = fields.HasTrait(Field::kRequestId, kJobId)        ? IdOwner::kJob
                      : fields.HasTrait(Field::kRequestId, kProviderId) ? IdOwner::kProvider
                                                                        : IdOwner::kCall;
  }
  url_parts_ = {};
  if (event_.kind == Kind::kQueueBacklog) {
    event_.name = NameOrDefault(Field::kQueue);
  } else if (event_.kind == Kind::kCacheHit || event_.kind == Kind::kCacheMiss) {
    event_.name = NameOrDefault(Field::kCache);
  } else {
    ReadApi(url);
    if (!options_.labels.empty()) ReadLabels();
  }
}

inline void IdentityReader::ReadService(const Envelope& envelope) {
  const Fields& fields = values_.fields();
  const bool names_upstream =
      (fields.traits & kProxyVerdict) != 0 && fields.HasTrait(Field::kService, kProxysTarget);
  std::string_view service = names_upstream ? "" : Trim(fields.Text(Field::kService));
  if (service.empty()) service = options_.service;
  if (service.empty()) service = WeakService(fields);
  if (service.empty()) service = envelope.service;
  event_.service = service.empty() ? kUnknownLabel : Name(service, Field::kService, service_);
}

inline void IdentityReader::ReadApi(std::string_view url) {
  const Fields& fields = values_.fields();
  std::string_view api = Trim(fields.Text(Field::kApi));
  if (api.empty() || LooksLikeUrl(api)) {
    if (!api.empty()) url = api;
    if (url.empty()) url = fields.Text(Field::kUrl);
    url_parts_ = SplitUrl(url.empty() ? RequestTarget(fields) : url);
    if (url.empty() && url_parts_.host.empty() && !url_parts_.path.empty()) {
      url_parts_.host = SplitUrl(fields.Text(Field::kHost)).host;
    }
    const std::string_view label = UrlLabel(url_parts_, name_);
    event_.named_by_url = api.empty() && !label.empty();
    api = label.empty() ? kUnknownLabel : label;
  }
  for (const RenameRule& rule : options_.rename) {
    if (!MatchesPattern(rule.match, api)) continue;
    api = rule.to;
    event_.named_by_url = false;
    break;
  }
  event_.name = values_.Label(api, Field::kApi);
}

void IdentityReader::ReadLabels() {
  labels_.clear();
  size_t index = 0;
  for (const auto& [name, key] : options_.labels) {
    if (const Value* value = values_.fields().Extra(index)) {
      std::string_view text = value->text;
      if (Contains(text, "://") || text.starts_with('/')) {
        text = UrlLabel(SplitUrl(text), label_texts_[index]);
      }
      if (!text.empty()) labels_.push_back({name, values_.Label(text, *value->key)});
    }
    ++index;
  }
  event_.labels = {labels_.data(), labels_.size()};
}

// Queues and caches are often named by their connection string.
inline std::string_view IdentityReader::Name(std::string_view text, Field field,
                                             std::string& room) {
  if (Contains(text, "://")) {
    text = UrlLabel(SplitUrl(text), room);
    if (text.empty()) return kUnknownLabel;
  }
  return values_.Label(text, field);
}

inline std::string_view IdentityReader::NameOrDefault(Field field) {
  const std::string_view text = Trim(values_.fields().Text(field));
  return text.empty() ? kDefaultLabel : Name(text, field, name_);
}

bool IdentityReader::IsIgnored() const {
  const Fields& fields = values_.fields();
  std::array<char, 3> digits{};
  const char* digits_end = std::to_chars(digits.begin(), digits.end(), event_.status).ptr;
  size_t next_extra = options_.labels.size();
  const auto text_of = [&](const std::string& name) -> std::string_view {
    if (name == "service") return event_.service;
    if (name == "api") return event_.name;
    if (name == "status") return {digits.begin(), digits_end};
    if (name == "host") {
      return url_parts_.host.empty() ? fields.Text(Field::kHost) : url_parts_.host;
    }
    if (name == "path") {
      if (!url_parts_.path.empty()) return url_parts_.path;
      return SplitUrl(fields.Text(fields.Has(Field::kUrl) ? Field::kUrl : Field::kPath)).path;
    }
    const Value* value = fields.Extra(next_extra++);
    return value != nullptr ? value->text : std::string_view();
  };
  for (const IgnoreRule& rule : options_.ignore) {
    bool all = true;
    for (const auto& [name, pattern] : rule) {
      const std::string_view text = text_of(name);
      all = all && !text.empty() && MatchesPattern(pattern, text);
    }
    if (all) return true;
  }
  return false;
}

}  // namespace throttlewatch
