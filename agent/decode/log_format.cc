#include "decode/log_format.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "common/notice.h"
#include "decode/refusal_text.h"

namespace throttlewatch {

FieldPattern::FieldPattern(const std::string& text)
    : regex_(std::make_shared<RE2>(text, RE2::Quiet)) {
  if (!regex_->ok()) {
    const bool is_perl = regex_->error_code() == RE2::ErrorBadPerlOp;
    throw UserError(fmt::format(
        "not a valid RE2 pattern: {}{}", regex_->error(),
        is_perl ? "; name a group as (?P<status>...), and note that RE2 has no look-around" : ""));
  }
  if (regex_->NumberOfCapturingGroups() > kMaxGroups) {
    throw UserError(fmt::format(
        "a pattern may have at most {} groups; write those that name no field as (?:...)",
        kMaxGroups));
  }
}

std::vector<FieldPattern::Group> FieldPattern::NamedGroups() const {
  std::vector<Group> groups;
  for (const auto& [number, name] : regex_->CapturingGroupNames()) groups.push_back({number, name});
  return groups;
}

FormatSet::FormatSet(std::vector<LogFormat> formats) : formats_(std::move(formats)) {
  std::string alternatives = fmt::format("(?i:{})", RefusalKeywords());
  for (const LogFormat& format : formats_) {
    if (!format.match || !format.match_in.empty()) continue;
    if (format.contains.empty()) {
      unfiltered_.push_back(&format.match->regex());
    } else {
      alternatives += "|" + RE2::QuoteMeta(format.contains);
    }
  }
  filter_ = std::make_shared<RE2>(alternatives, RE2::Latin1);
}

bool FormatSet::MightMatter(std::string_view text) const {
  const auto matches = [text](const RE2* regex) {
    return regex->Match(text, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
  };
  return matches(filter_.get()) || std::any_of(unfiltered_.begin(), unfiltered_.end(), matches);
}

}  // namespace throttlewatch
