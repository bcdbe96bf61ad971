#include "decode/format_matcher.h"

#include <re2/re2.h>

#include <algorithm>

#include "common/line_sink.h"
#include "common/text.h"
#include "decode/url_label.h"

namespace throttlewatch {
namespace {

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
    const size_t place = formats_.size();
    const Prepared& prepared = formats_.emplace_back(Prepare(format, options));
    has_user_formats_ = has_user_formats_ || !format.built_in;
    if (format.match && format.match_in.empty()) continue;
    ExtraKey key = 0;
    while (key < kMaxExtraKeys && !prepared.needed_keys[key]) ++key;
    if (key == kMaxExtraKeys) {
      needing_nothing_.push_back(place);
    } else {
      by_needed_key_[key].push_back(place);
      needed_keys_[key] = true;
    }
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

bool FormatMatcher::HasRefusalWord(std::string_view text) {
  bool has_one = false;
  words_.ForEachWord(text, [&](size_t word) { has_one |= set_->MeaningOf(word).may_be_refusal; });
  return has_one;
}

bool FormatMatcher::KeysMightMatter(const Fields& fields) const {
  return !needing_nothing_.empty() || (fields.extras_present() & needed_keys_).any();
}

// Adds `text` to the subjects, and to the candidates each format whose pattern might match it.
void FormatMatcher::ConsiderText(std::string_view text, Subjects& subjects) {
  if (text.empty()) return;
  const auto add = [&](std::span<const size_t> places) {
    for (const size_t place : places) AddCandidate(place).subjects[subjects.size()] = true;
  };
  add(set_->wordless());
  words_.ForEachWord(text, [&](size_t word) { add(set_->MeaningOf(word).formats); });
  subjects.push_back(text);
}

FormatMatcher::Candidate& FormatMatcher::AddCandidate(size_t place) {
  auto next = candidates_.end();
  while (next != candidates_.begin() && next[-1].place >= place) --next;
  return next != candidates_.end() && next->place == place ? *next
                                                           : *candidates_.insert(next, {place});
}

const LogFormat* FormatMatcher::Read(const Record& record, bool built_in_too) {
  candidates_.clear();
  Subjects subjects;
  ConsiderText(record.Message(), subjects);
  if (const TextLine* line = record.text) {
    // What a library says in logfmt is in the message, but a user's pattern may be for the line.
    if (!line->is_logfmt || has_user_formats_) ConsiderText(line->text, subjects);
    // A user's pattern may well be written for the line as it stands in the file.
    if (has_user_formats_ && line->with_header.size() > line->text.size()) {
      ConsiderText(line->with_header, subjects);
    }
  }
  if (KeysMightMatter(record.fields)) {
    for (const size_t place : needing_nothing_) AddCandidate(place);
    for (const auto& [key, places] : by_needed_key_) {
      if (!record.fields.extras_present()[key]) continue;
      for (const size_t place : places) AddCandidate(place);
    }
  }
  for (const Candidate& candidate : candidates_) {
    const Prepared& prepared = formats_[candidate.place];
    if (prepared.format->built_in && !built_in_too) break;
    if (!Matches(candidate, record, subjects)) continue;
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

bool FormatMatcher::Matches(const Candidate& candidate, const Record& record,
                            const Subjects& subjects) {
  const Prepared& prepared = formats_[candidate.place];
  const Fields& fields = record.fields;
  if ((prepared.needed_keys & ~fields.extras_present()).any()) return false;
  const auto passes = [&](const KeyTest& test) { return Passes(test, record); };
  if (!std::all_of(prepared.when.begin(), prepared.when.end(), passes)) return false;
  if (prepared.match_in != kNoExtraKey) {
    const std::string_view text = fields.Extra(prepared.match_in)->text;
    if (!Contains(text, prepared.format->contains) || !MatchesText(prepared, text)) return false;
  } else if (prepared.format->match) {
    size_t i = 0;
    while (i < subjects.size() && !(candidate.subjects[i] && MatchesText(prepared, subjects[i])))
      ++i;
    if (i == subjects.size()) return false;
  }
  return std::none_of(prepared.unless.begin(), prepared.unless.end(), passes);
}

bool FormatMatcher::MatchesText(const Prepared& prepared, std::string_view text) {
  const int last_group = prepared.groups.empty() ? 0 : prepared.groups.back().first;
  return prepared.format->match->Find(text, last_group, match_);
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
      record.stream.Hold(key->field, match_[number]);
    } else {
      Give(key->field, {match_[number], key}, fields);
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
