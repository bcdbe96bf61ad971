// One record, with its envelopes taken off and its fields read: what the decoder's last step, which
// decides what it means, starts from. All of it is views that last until the next line.
#pragma once

#include <string_view>

#include "decode/envelope.h"
#include "decode/fields.h"
#include "decode/text_stream.h"

namespace throttlewatch {

// What there is to a record that was not just a JSON object.
struct TextLine {
  std::string_view text;
  std::string_view with_header;  // `text`, and the syslog or Monolog header that it came after
  // The words that are not fields. If the line has a JSON object, they stand before and after it.
  std::string_view words;
  std::string_view words_after;
  bool has_object = false;
  bool is_logfmt = false;
  TextStream::Role role = TextStream::Role::kStart;
};

struct Record {
  // The line's own words about what happened. structlog keeps them in `event`.
  std::string_view Message() const {
    return fields.Text(fields.Has(Field::kMessage) ? Field::kMessage : Field::kEvent);
  }

  Fields& fields;
  const Envelope& envelope;
  TextStream& stream;
  const TextLine* text = nullptr;  // null for a JSON line
  const Fields* outer = nullptr;   // of the JSON line in whose message this record was found
  bool holds_record = false;       // its message has an object in it, which will be read next
  bool is_span = false;            // so a success would have one too
  bool repeats = false;            // other records have told of its attempts
};

}  // namespace throttlewatch
