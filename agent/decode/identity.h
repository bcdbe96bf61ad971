// Says whose event a line is: its service, its api, queue or cache, its labels and its request id.
// No label leaves here with a URL's credentials. Ingest thread only; bounded memory.
#pragma once

#include <string>
#include <vector>

#include "decode/envelope.h"
#include "decode/label_reader.h"
#include "decode/line_values.h"
#include "decode/options.h"
#include "decode/target_cache.h"
#include "decode/url_label.h"
#include "event/event.h"

namespace throttlewatch {

// The field in which a line's surroundings name a service: its container, systemd unit, syslog tag
// or logger. kNone if there is none.
Field WeakServiceField(const Fields& fields);
std::string_view WeakService(const Fields& fields);

// Whether that is a container or a unit, which is a better name than any logger's inside it.
bool NamesWorkload(const Fields& fields);

class IdentityReader {
 public:
  // All but `keys` must outlive it. It reads the line that `values` has in hand into `event`.
  IdentityReader(const DecodeOptions& options, KeyTable& keys, LineValues& values, Event& event);

  // The event must have its kind.
  void Read(const Envelope& envelope);

  // After Read: whether an `ignore` rule matches.
  bool IsIgnored() const;

 private:
  void ReadService(const Envelope& envelope);
  void ReadTarget(const Envelope& envelope);
  void RecallOrReadTarget(const Envelope& envelope);
  void ReadApi();
  std::string_view Name(std::string_view text, Field field, std::string& room);
  std::string_view NameOrDefault(Field field);

  const DecodeOptions& options_;
  LineValues& values_;
  Event& event_;

  LabelReader labels_;
  std::vector<ExtraKey> ignore_keys_;  // in the order of the plain keys in the `ignore` rules

  TargetCache targets_;
  UrlParts url_parts_;
  std::string service_;
  std::string name_;
};

}  // namespace throttlewatch
