// Reads a caller's labels from its line: those that the config names or fixes, its `namespace`, and
// `provider`, `model` and `key_id`. Ingest thread only; fixed memory.
#pragma once

#include <boost/container/static_vector.hpp>
#include <span>
#include <string>
#include <vector>

#include "decode/envelope.h"
#include "decode/line_values.h"
#include "decode/options.h"
#include "decode/url_label.h"
#include "event/event.h"

namespace throttlewatch {

class LabelReader {
 public:
  // All but `keys` must outlive it.
  LabelReader(const DecodeOptions& options, KeyTable& keys, LineValues& values);

  // The labels of the line that `values` has in hand, in order of name. They last until the next
  // call. `url` is what the line says was called, and may be empty.
  std::span<const LabelView> Read(const UrlParts& url, const Envelope& envelope) {
    const bool has_none = options_.labels.empty() && url.host.empty() && url.path.empty() &&
                          !values_.fields().HasAny(Field::kProvider, Field::kModel, Field::kKeyId);
    return has_none ? ReadFixed(envelope) : ReadAll(url, envelope);
  }

  // Only those that all the log's lines have. Queues and caches have these too.
  std::span<const LabelView> ReadFixed(const Envelope& envelope) {
    return envelope.kubernetes_namespace.empty() ? static_labels_ : WithNamespace(envelope);
  }

  // Stands for all that Read takes from anywhere but a field or the URL.
  uint64_t HashOfRawLabels(const Envelope& envelope) const;

 private:
  static constexpr size_t kBuiltInLabels = 4;

  std::span<const LabelView> ReadAll(const UrlParts& url, const Envelope& envelope);
  std::span<const LabelView> WithNamespace(const Envelope& envelope);
  void ReadConfigured();
  std::string_view Provider(const UrlParts& url);
  std::string_view Model(const UrlParts& url);
  std::string_view KeyId();
  void AddUnlessThere(std::string_view name, std::string_view value);

  const DecodeOptions& options_;
  LineValues& values_;
  std::vector<LabelView> static_labels_;
  std::vector<ExtraKey> keys_;  // in the order of the options' labels

  boost::container::static_vector<LabelView, 2 * kMaxLabels + kBuiltInLabels> labels_;
  std::array<std::string, kMaxLabels> configured_;
  std::string provider_;
  std::string model_;
  std::string key_id_;
};

}  // namespace throttlewatch
