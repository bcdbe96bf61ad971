// Decides what a record means: which kind of event it is, with what status, and whether it says
// that it was refused; or else why it does not count. It goes through an ordered list of named
// rules, and the first that applies decides. Ingest thread only; fixed memory.
#pragma once

#include <optional>
#include <string_view>

#include "decode/format_matcher.h"
#include "decode/line_values.h"
#include "decode/mention_reader.h"
#include "decode/options.h"
#include "decode/record.h"
#include "event/cause.h"
#include "event/event.h"

namespace throttlewatch {

class Classifier {
 public:
  // All four must outlive it. It writes its findings into `event`.
  Classifier(const DecodeOptions& options, KeyTable& keys, LineValues& values, Event& event);

  // `event` must be blank.
  Cause Classify(const Record& record);

  FormatMatcher& formats() { return formats_; }

  // Whether a record with these fields might count, even if its text has no word of note. The line
  // filter passes over any other, so this must cover each rule below that needs no such word.
  bool FieldsMightMatter(const Fields& fields) const;

  // After Classify: the statuses of the tries that a proxy made before its last, as "429, 502, ".
  std::string_view earlier_statuses() const { return earlier_statuses_; }

 private:
  using Search = MentionReader::Search;

  // A rule gives the line's cause, or nothing to leave it to the next rule.
  using Decision = std::optional<Cause>;
  Decision IgnoredByItsFormat();
  Decision RepeatsAnotherLine();
  Decision NamesAnEvent();
  Decision IsATunnel();
  Decision WasServedHere();
  Decision IsAnErrorObject();
  Decision IsARecord();
  Decision MentionsARefusal();
  Decision GivesTokenUsage();

  Fields& fields() const { return record_->fields; }
  bool Repeats() const { return record_->repeats || (format_ != nullptr && format_->repeats); }
  Kind NamedKind();
  void ReadStatus();
  bool ProxyCalledNoUpstream() const;
  bool StatusIsOfSomethingElse() const;
  bool NeedsTarget() const;
  void ReadWhetherRefused();
  bool TakeAsMention(Search search);
  void MakeMention(const RefusalEvidence& evidence);
  void MakeOutOfCreditMention();

  const DecodeOptions& options_;
  LineValues& values_;
  Event& event_;
  FormatMatcher formats_;
  MentionReader mentions_{formats_};

  // The record in hand.
  const Record* record_ = nullptr;
  const LogFormat* format_ = nullptr;
  bool has_upstream_status_ = false;
  std::string_view earlier_statuses_;
};

}  // namespace throttlewatch
