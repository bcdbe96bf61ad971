// Says whose event a line is: its service, its api, queue or cache, its labels and its request id.
// No label leaves here with a URL's credentials. Ingest thread only; fixed memory.
#pragma once

#include <boost/container/static_vector.hpp>
#include <string>

#include "decode/envelope.h"
#include "decode/line_values.h"
#include "decode/options.h"
#include "decode/url_label.h"
#include "event/event.h"

namespace throttlewatch {

// The service that a line's surroundings name, if any: its systemd unit, syslog tag or logger.
std::string_view WeakService(const Fields& fields);

class IdentityReader {
 public:
  // All three must outlive it. It reads the line that `values` has in hand into `event`.
  IdentityReader(const DecodeOptions& options, LineValues& values, Event& event)
      : options_(options), values_(values), event_(event) {}

  // The event must have its kind. `url` is one that the line gave in words, or empty.
  void Read(const Envelope& envelope, std::string_view url);

  // After Read: whether an `ignore` rule matches.
  bool IsIgnored() const;

 private:
  void ReadService(const Envelope& envelope);
  void ReadApi(std::string_view url);
  void ReadLabels();
  std::string_view Name(std::string_view text, Field field, std::string& room);
  std::string_view NameOrDefault(Field field);

  const DecodeOptions& options_;
  LineValues& values_;
  Event& event_;

  UrlParts url_parts_;
  std::string service_;
  std::string name_;
  boost::container::static_vector<LabelView, kMaxExtraKeys> labels_;
  std::array<std::string, kMaxExtraKeys> label_texts_;
};

}  // namespace throttlewatch
