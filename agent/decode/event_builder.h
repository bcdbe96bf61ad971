// Turns one record into events, under one input's options: it has the Classifier decide what the
// record means, and then reads its values. Ingest thread only; fixed memory.
#pragma once

#include <string_view>

#include "common/headers.h"
#include "common/time.h"
#include "decode/classifier.h"
#include "decode/identity.h"
#include "decode/line_values.h"
#include "decode/listener.h"
#include "decode/options.h"
#include "decode/record.h"

namespace throttlewatch {

class EventBuilder {
 public:
  // All three must outlive it. `now` is read only to judge a date in `reset` or `retry_after`.
  EventBuilder(const DecodeOptions& options, KeyTable& keys, const Time& now)
      : options_(options), keys_(keys), now_(now) {}
  EventBuilder(const EventBuilder&) = delete;
  EventBuilder& operator=(const EventBuilder&) = delete;

  // Tells the listener of the record's events, and returns what became of it.
  Cause Build(const Record& record, DecodeListener& listener);

  Classifier& classifier() { return classifier_; }

 private:
  void ReadTimeAndCount(const Record& record);
  void ReadAttempt();
  void ReadHookFields();
  void ReadTokens();
  void ReadLimits();
  void ReadPlainQuota();
  void ReadRetryAfter();
  void EmitAttempts(DecodeListener& listener);

  const DecodeOptions& options_;
  KeyTable& keys_;
  const Time& now_;

  // The line in hand.
  Event event_;
  Event blank_event_;  // copying it is several times quicker than what compilers make of `= {}`
  LineValues values_{options_.max_label_bytes};
  IdentityReader identity_{options_, keys_, values_, event_};
  Classifier classifier_{options_, keys_, values_, event_};
  LimitReader limits_;
  std::string dimension_;
};

}  // namespace throttlewatch
