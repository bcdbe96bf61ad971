#include "decode/format_matcher.h"

#include <re2/re2.h>

#include <algorithm>

#include "common/line_sink.h"
#include "common/text.h"
#include "decode/url_label.h"

namespace throttlewatch {
namespace {

constexpr size_t kLongestRememberedText = 256;

// The text of `service`, `api`, `host`, `path` or `status`, under whichever key the line has it.
std::string_view DerivedText(Field field, const Record& record) {
  const Fields& fields = record.fields;
  if (fields.Has(field)) return fields[field].text;
  if (field != Field::kHost && field != Field::kPath) return record.stream.HeldText(field);
  const UrlParts url = SplitUrl(fields.Text(Field::kUrl));
  return field == Field::kHost ? url.host : url.path;
}

}  // namespace

FormatMatcher::FormatMatcher(const DecodeOptions& options, KeyTable& keys)
    : set_(options.formats != nullptr ? options.formats
                                      : std::make_shared<FormatSet>(std::vector<LogFormat>())),
      keys_(keys) {
  held_key_.path = "the line before";
  for (const LogFormat& format : set_->formats()) {
    formats_.push_back(Prepare(format, options));
    has_user_formats_ = has_user_formats_ || !format.built_in;
  }
}

FormatMatcher::Prepared FormatMatcher::Prepare(const LogFormat& format,
                                               const DecodeOptions& options) {
  Prepared prepared{&format};
  const auto test_of = [this](const std::string& name, const std::string& pattern) {
    return IsDerivedName(name)
               ? KeyTest{.field = ConfigurableField(name).value(), .pattern = pattern}
               : KeyTest{.key = keys_.Watch(name), .pattern = pattern};
  };
  for (const auto& [name, pattern] : format.when) {
    const KeyTest& test = prepared.when.emplace_back(test_of(name, pattern));
    if (test.key != kNoExtraKey) prepared.needed_keys[test.key] = true;
  }
  for (const auto& [name, pattern] : format.unless) {
    prepared.unless.push_back(test_of(name, pattern));
  }
  if (!format.match_in.empty()) {
    prepared.match_in = keys_.Watch(format.match_in);
    prepared.needed_keys[prepared.match_in] = true;
  }
  const std::string by_format = "format " + format.name;
  for (const auto& [field, text] : format.set) {
    prepared.set.push_back({text, AddKey(field, by_format, format, options)});
  }
  for (const auto& [field, key] : format.fields) {
    prepared.fields.emplace_back(keys_.Watch(key), AddKey(field, key, format, options));
  }
  for (const auto& [number, field] : format.groups) {
    prepared.groups.emplace_back(number, AddKey(field, by_format, format, options));
  }
  return prepared;
}

const Key* FormatMatcher::AddKey(Field field, std::string path, const LogFormat& format,
                                 const DecodeOptions& options) {
  Key& key = made_keys_.emplace_back();
  key.field = field;
  key.name = FieldName(field);
  key.path = std::move(path);
  if (const auto own = format.units.find(field); own != format.units.end()) {
    key.unit_seconds = own->second;
  } else if (const auto input = options.units.find(key.name); input != options.units.end()) {
    key.unit_seconds = input->second;
  }
  if (field == Field::kUpstreamStatus) key.traits = kEveryAttempt | kProxyVerdict | kProxyKey;
  // The ids in a library's line are those that the provider gave to each attempt.
  if (field == Field::kRequestId && format.written_by == LogFormat::Writer::kLibrary) {
    key.traits = kProviderId;
  }
  return &key;
}

bool FormatMatcher::MightMatter(std::string_view text) {
  if (text.empty() || text == last_irrelevant_) return false;
  if (set_->MightMatter(text)) return true;
  if (text.size() <= kLongestRememberedText) last_irrelevant_ = text;
  return false;
}

[[gnu::noinline]] const LogFormat* FormatMatcher::Read(const Record& record, bool built_in_too) {
  Subjects subjects;
  const auto consider = [&](std::string_view text) {
    if (MightMatter(text)) subjects.push_back(text);
  };
  consider(record.Message());
  if (const TextLine* line = record.text) {
    // What a library says in logfmt is in the message, but a user's pattern may be for the line.
    if (!line->is_logfmt || has_user_formats_) consider(line->text);
    // A user's pattern may well be written for the line as it stands in the file.
    if (has_user_formats_ && line->with_header.size() > line->text.size()) {
      consider(line->with_header);
    }
  }
  if (subjects.empty() && record.fields.extras_present().none() && !has_user_formats_) {
    return nullptr;
  }
  for (const Prepared& prepared : formats_) {
    if (prepared.format->built_in && !built_in_too) break;
    if (!Matches(prepared, record, subjects)) continue;
    Apply(prepared, record);
    return prepared.format;
  }
  return nullptr;
}

bool FormatMatcher::Passes(const KeyTest& test, const Record& record) {
  std::string_view text;
  if (test.key == kNoExtraKey) {
    text = DerivedText(test.field, record);
  } else if (const FieldValue* value = record.fields.Extra(test.key)) {
    text = value->text;
  }
  return !text.empty() && MatchesPattern(test.pattern, text);
}

bool FormatMatcher::Matches(const Prepared& prepared, const Record& record,
                            const Subjects& subjects) {
  const Fields& fields = record.fields;
  if ((prepared.needed_keys & ~fields.extras_present()).any()) return false;
  const auto passes = [&](const KeyTest& test) { return Passes(test, record); };
  if (!std::all_of(prepared.when.begin(), prepared.when.end(), passes)) return false;
  if (prepared.match_in != kNoExtraKey) {
    if (!MatchesText(prepared, fields.Extra(prepared.match_in)->text)) return false;
  } else if (prepared.format->match) {
    const auto matches = [&](std::string_view text) { return MatchesText(prepared, text); };
    if (std::none_of(subjects.begin(), subjects.end(), matches)) return false;
  }
  return std::none_of(prepared.unless.begin(), prepared.unless.end(), passes);
}

bool FormatMatcher::MatchesText(const Prepared& prepared, std::string_view text) {
  if (!Contains(text, prepared.format->contains)) return false;
  std::array<re2::StringPiece, FieldPattern::kMaxGroups + 1> found;
  // RE2 is several times quicker when it need not say where groups are.
  const int wanted = prepared.groups.empty() ? 0 : prepared.groups.back().first + 1;
  const RE2& regex = prepared.format->match->regex();
  if (!regex.Match(text, 0, text.size(), RE2::UNANCHORED, found.data(), wanted)) return false;
  for (int i = 0; i < wanted; ++i) groups_[i] = {found[i].data(), found[i].size()};
  return true;
}

void FormatMatcher::Apply(const Prepared& prepared, const Record& record) {
  Fields& fields = record.fields;
  const LogFormat& format = *prepared.format;
  fields.format = format.name;
  if (format.written_by != LogFormat::Writer::kAnyone) fields.traits |= kEveryAttempt;
  if (format.written_by == LogFormat::Writer::kProxy) fields.traits |= kProxyKey;
  if (!format.hold) {
    for (const auto& [field, text] : record.stream.TakeHeld()) {
      if (!fields.Has(field)) Give(field, {text, &held_key_}, fields);
    }
  }
  for (const FieldValue& value : prepared.set) Give(value.key->field, value, fields);
  for (const auto& [from, key] : prepared.fields) {
    if (const FieldValue* value = fields.Extra(from)) Give(key->field, {value->text, key}, fields);
  }
  for (const auto& [number, key] : prepared.groups) {
    if (format.hold) {
      record.stream.Hold(key->field, groups_[number]);
    } else {
      Give(key->field, {groups_[number], key}, fields);
    }
  }
}

void FormatMatcher::Give(Field field, const FieldValue& value, Fields& fields) {
  fields.traits |= value.key->traits;
  if (value.text.empty() || value.text == "-") return;
  fields.Set(field, value);
  if (field == Field::kError) fields.AddError(value);
}

[[gnu::noinline]] void FormatMatcher::ReadHeaders(std::string_view text, Fields& fields) {
  // A name, then what Python, Node, Go, Java or .NET print between a name and its value.
  static const RE2 kHeader(
      R"((?i)((?:[a-z]+-)*(?:rate-?limit|retry-after|limit-info|call-limit)(?:-[a-z]+)*))"
      R"(['"]?(?::|=|,| =>) *(?:b'|[\['"]*)([^'"\]\n,} ][^'"\]\n,}]*))",
      RE2::Latin1);
  re2::StringPiece rest(text);
  re2::StringPiece name;
  re2::StringPiece value;
  while (RE2::FindAndConsume(&rest, kHeader, &name, &value)) {
    header_name_.assign(name.data(), name.size());
    header_name_.reserve(header_name_.size() + kLinePadding);
    // As a top-level key, "retry-after" would be the field and not the header.
    header_name_.insert(0, "headers.");
    const Key& key = keys_.Find(keys_.root(), nullptr, header_name_);
    if (key.header) fields.AddHeader({{value.data(), value.size()}, &key});
  }
}

}  // namespace throttlewatch
