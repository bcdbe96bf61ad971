// Turns one line's fields into events, under one input's options. Ingest thread only; fixed memory.
#pragma once

#include <string_view>

#include "common/headers.h"
#include "common/time.h"
#include "decode/envelope.h"
#include "decode/fields.h"
#include "decode/identity.h"
#include "decode/line_values.h"
#include "decode/listener.h"
#include "decode/options.h"

namespace throttlewatch {

class EventBuilder {
 public:
  // `now` must outlive the builder. It is read only to judge a date in `reset` or `retry_after`.
  EventBuilder(const DecodeOptions& options, const Time& now) : options_(options), now_(now) {}
  EventBuilder(const EventBuilder&) = delete;
  EventBuilder& operator=(const EventBuilder&) = delete;

  // `message` is the line's own words, wherever they stood. Returns what became of the line.
  Cause Build(const Fields& fields, std::string_view message, const Envelope& envelope,
              DecodeListener& listener);

 private:
  Cause Classify(std::string_view message);
  void ReadAttempt();
  void ReadLimits();
  void ReadPlainQuota();
  void ReadRetryAfter();
  void EmitAttempts(DecodeListener& listener);

  const DecodeOptions& options_;
  const Time& now_;

  // The line in hand.
  Event event_;
  Event blank_event_;  // copying it is several times quicker than what compilers make of `= {}`
  LineValues values_{options_.max_label_bytes};
  IdentityReader identity_{options_, values_, event_};
  LimitReader limits_;
  std::string_view url_;
  std::string_view earlier_statuses_;
};

}  // namespace throttlewatch
